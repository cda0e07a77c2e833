"""Usage: lorenz_sweep.py MEMBERS STEPS DT

Sweeps Lorenz's rho from 20 to 40 with RK4, under JAX's vmap and scan, on one core. Prints the least
seconds that takes, and the last member's x.
"""

import os
import sys
import timeit

import jax


def final_state(rho, steps, dt):
    def rates(state):
        x, y, z = state
        return 10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z

    def moved(state, by, rate):
        return tuple(s + by * r for s, r in zip(state, rate, strict=True))

    def step(state, _):
        k1 = rates(state)
        k2 = rates(moved(state, dt / 2, k1))
        k3 = rates(moved(state, dt / 2, k2))
        k4 = rates(moved(state, dt, k3))
        slope = tuple(a + 2 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4, strict=True))
        return moved(state, dt / 6, slope), None

    one = jax.numpy.ones_like(rho)
    return jax.lax.scan(step, (one, one, one), length=steps)[0]


def main(members, steps, dt):
    # JAX sizes its thread pool at its first computation.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_enable_x64", True)
    sweep = jax.jit(jax.vmap(lambda rho: final_state(rho, steps, dt)))
    rhos = jax.numpy.linspace(20, 40, members)
    last_x = float(sweep(rhos)[0][-1])
    times = timeit.repeat(lambda: jax.block_until_ready(sweep(rhos)), repeat=7, number=1)
    print(min(times), last_x)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
