"""Each verb beside the way that each peer does the same job."""

from benchmarks.sweep.jobs import (
    broadcasts,
    curves,
    facts,
    reductions,
    reshapes,
    selections,
    values,
)

FAMILIES = {
    "select": selections.jobs,
    "reduce": reductions.jobs,
    "curve": curves.jobs,
    "broadcast": broadcasts.jobs,
    "reshape": reshapes.jobs,
    "values": values.jobs,
    "facts": facts.jobs,
}
