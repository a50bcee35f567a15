"""Makes the edits that a dataset's manifest needs to follow its data, and keeps the rest of the file as it is."""

from govbot.base.errors import CannotRun
from govbot.commands.editing.draft import Draft
from govbot.commands.editing.yaml_edits import add_to_yaml, remove_from_yaml, replace_in_yaml
from govbot_rules.case import Case
from govbot_rules.core.text import code


def edit_manifest(draft: Draft, case: Case) -> list[str]:
    """Edits the manifest in the draft, and returns the causes in words."""
    document = draft.document(case.manifest_path)
    for edit in case.facts.manifest_edits:
        if edit.action == "remove":
            remove_from_yaml(document, edit.key[0])
        elif edit.action != "add":
            replace_in_yaml(document, edit.key, edit.old, str(edit.new), in_keys=edit.action == "rename")
        elif not add_to_yaml(document, edit.key, edit.new):
            raise CannotRun(
                f"{edit.cause}, but {code('.'.join(edit.key))} cannot be set in {code(document.path)}. Set it by hand."
            )
    draft.put(document)
    return [edit.cause for edit in case.facts.manifest_edits]
