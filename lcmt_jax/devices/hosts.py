"""The hosts that JAX runs on, and keeping them in step. A single host waits for nothing."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

DEVICES = "devices"
"""The name of their axis."""
SECONDS_TO_NOTICE_A_DEATH = 30


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def join(coordinator: str | None, count: int | None, index: int | None) -> None:
    """Without a coordinator, JAX asks the cluster that it finds itself on."""
    # That service would take SIGTERM for itself; training handles it as on one host.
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
    # Connecting times out quickly, so it cannot wait until each host has compiled its step.
    wait_for_all()


def leave() -> None:
    if jax.distributed.is_initialized():
        wait_for_all()
        jax.distributed.shutdown()


def is_first() -> bool:
    """The host that writes everything."""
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
    """True on every host if `flag` is on one. It is an array that has not been waited for."""
    if jax.process_count() == 1:
        return flag
    return _most()(np.full(jax.local_device_count(), flag, np.int32))


@functools.cache
def _most() -> Callable[[np.ndarray], jax.Array]:
    return jax.pmap(lambda flag: jax.lax.pmax(flag, DEVICES), DEVICES, out_axes=None)
