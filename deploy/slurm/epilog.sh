#!/bin/sh
# For Epilog. It drains the node if the job has left processes or memory on its GPUs, or if they have
# a fault on record. It then still exits 0, so that the reason stays the cause and not "Epilog error".
exec "$(dirname "$0")/health-check.sh" --epilog
