"""The durable task queue, built on DBOS. Each repository runs one task at a time, across all workers."""

import time
from collections.abc import Callable
from contextvars import Context
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

import msgspec
import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from govbot.app.database import is_sqlite
from govbot.app.lease import Lease
from govbot.app.logs import log
from govbot.app.tasks import Task, merge_tasks
from govbot.base.errors import CannotRun

# Stored with every task, so never to be changed. DBOS's default version is a hash of the code: an upgrade would strand
# whatever was queued.
_APP, _QUEUE, _WORKFLOW, _VERSION = "govbot", "tasks", "task", "1"
_KEEP_FINISHED = timedelta(hours=1)
_BATCH = 500
_POLL_SECONDS = 0.1
_URGENT, _ROUTINE, _SCHEDULED = 1, 2, 3  # priorities
_STATES = {"ENQUEUED": "waiting", "PENDING": "running", "DELAYED": "retrying"}


class TaskQueue:
    """Stores tasks as JSON that names no module or function, so that a queue outlives any change to the code."""

    def __init__(self, engine: sa.Engine, lease: Lease) -> None:
        self._engine, self._lease = engine, lease
        self._url = engine.url.render_as_string(hide_password=False)
        self._client = DBOSClient(
            system_database_url=self._url, serializer=DBOSPortableJSONSerializer(), application_name=_APP
        )

    def start(self, perform: Callable[[Task], None], concurrency: int) -> None:
        """Starts calling `perform` for queued tasks, up to `concurrency` at once."""

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def workflow(stored: dict[str, Any]) -> None:
            # Outside DBOS's context nothing is recorded as a step. So a recovered task starts afresh, from what
            # GitHub says then, whichever release began it.
            Context().run(self._merge_and_perform, perform, str(DBOS.workflow_id), stored)

        DBOS(
            config={
                "name": _APP,
                "system_database_url": self._url,
                "application_version": _VERSION,
                "executor_id": self._lease.worker,
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "use_listen_notify": False,
                "sys_db_pool_size": 5,
                "log_level": "WARNING",
            }
        )
        try:
            DBOS.launch()
        except sa.exc.DBAPIError:
            raise CannotRun("The queue's tables cannot be made. `GOVBOT_DATABASE_URL` must name their owner.") from None
        DBOS.register_queue(
            _QUEUE,
            worker_concurrency=concurrency,
            partition_concurrency=1,
            polling_interval_sec=_POLL_SECONDS,
            on_conflict="always_update",
        )

    def add(self, task: Task, delay: float = 0, urgent: bool = True) -> None:
        """Queues a task, and returns once it is committed. It blocks while the database is unreachable."""
        self._enqueue(
            task.subject, task.repository_key, msgspec.to_builtins(task), delay, _URGENT if urgent else _ROUTINE
        )

    def schedule(self, task: Task, delay: float) -> None:
        """Queues a task for a later day. It is no backlog, and an earlier task on its subject takes its place."""
        self._enqueue(task.subject, task.repository_key, msgspec.to_builtins(task), delay, _SCHEDULED)

    def _enqueue(self, subject: str, repository_key: str, stored: object, delay: float, priority: int) -> None:
        options: EnqueueOptions = {
            "workflow_name": _WORKFLOW,
            "queue_name": _QUEUE,
            "app_version": _VERSION,
            # Not the delivery's id, or DBOS would drop a redelivery as a duplicate.
            "workflow_id": f"{subject}.{uuid4().hex}",
            "queue_partition_key": repository_key,
            "priority": priority,
        }
        if delay:
            options["delay_seconds"] = delay
        self._client.enqueue(options, stored)

    def _merge_and_perform(self, perform: Callable[[Task], None], task_id: str, stored: dict[str, Any]) -> None:
        """Performs a task in place of all waiting ones on its subject, since it reads GitHub after they arrived."""
        task = msgspec.convert(stored, Task)
        waiting = self._client.list_workflows(
            queue_name=_QUEUE, status=["ENQUEUED", "DELAYED"], workflow_id_prefix=task.subject, load_output=False
        )
        duplicates = {
            row.workflow_id: row.input["args"][0] for row in waiting if row.input and row.workflow_id != task_id
        }
        if duplicates:
            tasks = [task, *msgspec.convert(list(duplicates.values()), list[Task])]
            task = merge_tasks(tasks)
            self._delete(list(duplicates))
            log("collapsed", repository=task.repository, delivery=task.delivery, tasks=len(tasks))
        perform(task)

    def _delete(self, ids: list[str]) -> None:
        for start in range(0, len(ids), _BATCH):
            self._client.delete_workflows(ids[start : start + _BATCH])

    def recover(self) -> None:
        """Queues again the tasks that dead workers were running."""
        running = self._client.list_workflows(queue_name=_QUEUE, status="PENDING", load_input=False, load_output=False)
        # Live workers are listed after the tasks, so that one that has only just started is not taken for dead.
        if dead := {str(row.executor_id) for row in running} - self._lease.alive() - {self._lease.worker}:
            log("recovered", tasks=len(DBOS.recover_workflows(list(dead))))

    def prune(self) -> None:
        """Deletes finished tasks. One that ended in an exception, as when the disk was full, is queued again first."""
        for row in self._client.list_workflows(queue_name=_QUEUE, status="ERROR", limit=_BATCH, load_output=False):
            if row.input:
                subject = row.workflow_id.partition(".")[0]
                self._enqueue(subject, str(row.queue_partition_key), row.input["args"][0], 0, _ROUTINE)
            self._delete([row.workflow_id])
        while finished := self._client.list_workflows(
            status=["SUCCESS", "CANCELLED"],
            completed_before=(datetime.now(UTC) - _KEEP_FINISHED).isoformat(),
            limit=_BATCH,
            load_input=False,
            load_output=False,
        ):
            self._delete([row.workflow_id for row in finished])

    def counts(self) -> dict[str, float]:
        """The number of tasks in each state, and the longest wait. It uses SQL: DBOS can only list, which is slow."""
        status, created = sa.column("status", sa.Text), sa.column("created_at", sa.BigInteger)
        priority = sa.column("priority", sa.Integer)
        table = sa.table("workflow_status", status, created, schema=None if is_sqlite(self._engine) else "dbos")
        query = sa.select(status, sa.func.count(), sa.func.min(created)).where(status.in_(_STATES)).group_by(status)
        with self._engine.connect() as connection:
            rows = {row[0]: row for row in connection.execute(query.where(priority != _SCHEDULED).select_from(table))}
        oldest = time.time() - rows["ENQUEUED"][2] / 1000 if "ENQUEUED" in rows else 0
        counts = {name: rows[state][1] if state in rows else 0 for state, name in _STATES.items()}
        return counts | {"oldest_waiting_seconds": max(0, round(oldest, 1))}
