#!/usr/bin/env bash
# Runs the Python that setup-python gave, or $GOVBOT_PYTHON. With -I, it imports nothing from the checkout.
#
# setup-python's Linux builds look for their shared library where GitHub's own runners keep it. On a self-hosted runner
# or in a container it is elsewhere, and setup-python says where only if it may change the whole job's environment.
if [ "$RUNNER_OS" = Linux ]; then
  export LD_LIBRARY_PATH="${BASE_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
exec "${GOVBOT_PYTHON:-$BASE_PYTHON}" -I "$@"
