"""examples/triangle.yaml in JAX and in CasADi.

`triangle.py jax` and `triangle.py casadi` print the least seconds that the cost and its gradient
take, and then those four numbers. `triangle.py optimize` is the script that a JAX user would write
to find the rest lengths, and prints the cost that it reaches.
"""

import ctypes
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STEPS = 1024
DT = 0.001
DRAG = 20
STIFFNESS = 10
SOFTENING = 1e-4
TARGET = 0.2
START = [[0.3, 0.5], [0.3, 0.4], [0.4, 0.4]]
REST = [0.1, 0.1, 0.1 * math.sqrt(2)]


def jax_gradient():
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def cost(rest):
        def step(state, _):
            x, v = state
            d = jnp.roll(x, -1, axis=0) - x
            length = jnp.sqrt(jnp.sum(d * d, axis=1)) + SOFTENING
            pull = (STIFFNESS * (length - rest) / length)[:, None] * d
            v = math.exp(-DRAG * DT) * v + DT * (pull - jnp.roll(pull, 1, axis=0))
            return (x + DT * v, v), None

        (x, _), _ = jax.lax.scan(step, (jnp.array(START), jnp.zeros((3, 2))), length=STEPS)
        u, w = x[1] - x[0], x[2] - x[0]
        return (jnp.abs(u[0] * w[1] - u[1] * w[0]) / 2 - TARGET) ** 2

    return jax.jit(jax.value_and_grad(cost))


def casadi_gradient():
    import casadi

    state, rest = casadi.SX.sym("state", 2, 6), casadi.SX.sym("rest", 3)
    x, v = state[:, :3], state[:, 3:]
    force = casadi.SX.zeros(2, 3)
    for i, j in ((0, 1), (1, 2), (2, 0)):
        d = x[:, j] - x[:, i]
        length = casadi.norm_2(d) + SOFTENING
        pull = STIFFNESS * (length - rest[i]) / length * d
        force[:, i] += pull
        force[:, j] -= pull
    v = math.exp(-DRAG * DT) * v + DT * force
    step = casadi.Function(
        "step", [casadi.vec(state), rest], [casadi.vec(casadi.horzcat(x + DT * v, v))]
    )

    rest = casadi.MX.sym("rest", 3)
    start = [value for point in START for value in point] + [0] * 6
    end = step.fold(STEPS)(start, casadi.repmat(rest, 1, STEPS))
    u, w = end[2:4] - end[0:2], end[4:6] - end[0:2]
    cost = (casadi.fabs(u[0] * w[1] - u[1] * w[0]) / 2 - TARGET) ** 2
    return casadi.Function("triangle", [rest], [casadi.vertcat(cost, casadi.gradient(cost, rest))])


def compiled(function):
    """Compiles CasADi's C, and returns a call that goes straight to it, with its result."""
    import casadi

    with tempfile.TemporaryDirectory() as folder:
        generator = casadi.CodeGenerator("triangle.c")
        generator.add(function)
        source, library = generator.generate(folder + "/"), Path(folder) / "triangle.so"
        flags = ["-O3", "-march=native", "-fno-math-errno", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
        entry = ctypes.CDLL(str(library)).triangle
    rest, result = (ctypes.c_double * 3)(*REST), (ctypes.c_double * 4)()
    arguments = (ctypes.c_void_p * function.sz_arg())(ctypes.addressof(rest))
    results = (ctypes.c_void_p * function.sz_res())(ctypes.addressof(result))
    integers, work = (ctypes.c_longlong * function.sz_iw())(), (ctypes.c_double * function.sz_w())()
    return lambda: (entry(arguments, results, integers, work, 0), rest), result


def least_seconds(work):
    least = math.inf
    for _ in range(300):
        start = time.perf_counter()
        work()
        least = min(least, time.perf_counter() - start)
    return least


def main(task):
    if task == "optimize":
        import numpy
        import scipy.optimize

        gradient = jax_gradient()

        def objective(rest):
            return tuple(numpy.asarray(part) for part in gradient(rest))

        options = {"ftol": 0, "gtol": 1e-12}
        print(
            scipy.optimize.minimize(
                objective, REST, jac=True, method="L-BFGS-B", options=options
            ).fun
        )
        return
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if task == "jax":
        import jax

        gradient = jax_gradient()
        rest = jax.numpy.array(REST)
        cost, slopes = gradient(rest)
        print(least_seconds(lambda: jax.block_until_ready(gradient(rest))), cost, *slopes.tolist())
    else:
        call, result = compiled(casadi_gradient())
        print(least_seconds(call), *result)


if __name__ == "__main__":
    main(sys.argv[1])
