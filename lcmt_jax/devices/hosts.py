"""Starts and synchronises the hosts of a multi-host run. On a single host, nothing waits."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

DEVICES = "devices"
"""The name of the mesh axis that runs over the devices."""
SECONDS_TO_NOTICE_A_DEATH = 30


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def join(coordinator: str | None, count: int | None, index: int | None) -> None:
    """Connects this host to the others. Without a coordinator, JAX detects the cluster."""
    # JAX's preemption service would catch SIGTERM, which the training loop has to handle.
    jax.config.update("jax_enable_preemption_service", False)
    on_loopback = coordinator and coordinator.startswith(("127.", "localhost:"))
    jax.distributed.initialize(
        coordinator,
        count,
        index,
        cluster_detection_method="deactivate" if coordinator else None,
        coordinator_bind_address=coordinator if on_loopback else None,
        heartbeat_timeout_seconds=SECONDS_TO_NOTICE_A_DEATH,
    )
    # The first collective times out quickly, so run one now, before the hosts start compiling.
    wait_for_all()


def leave() -> None:
    if jax.distributed.is_initialized():
        wait_for_all()
        jax.distributed.shutdown()


def is_first() -> bool:
    """Whether this is host 0, which writes all files."""
    return jax.process_index() == 0


def wait_for_all() -> None:
    if jax.process_count() > 1:
        multihost_utils.sync_global_devices("all")


def gathered(rows: list[list[int]]) -> list[list[int]]:
    """Every host's rows, in the order of the hosts."""
    if jax.process_count() == 1:
        return rows
    return multihost_utils.process_allgather(np.array(rows, np.int32), tiled=True).tolist()


def on_any(flag: bool) -> Any:
    """Whether `flag` is set on any host. With several, it returns an array without blocking."""
    if jax.process_count() == 1:
        return flag
    return _max_over_devices()(np.full(jax.local_device_count(), flag, np.int32))


@functools.cache
def _max_over_devices() -> Callable[[np.ndarray], jax.Array]:
    return jax.pmap(lambda flag: jax.lax.pmax(flag, DEVICES), DEVICES, out_axes=None)
