"""The Pleiades under heyoka. For each tolerance, prints it, the least time and the final state."""

import itertools
import math
import time

import heyoka

STARS = 7
START = [3, 3, -1, -3, 2, -2, 2, 3, -3, 2, 0, 0, -4, 4]
START += [0, 0, 0, 0, 0, 1.75, -1.5, 0, 0, 0, -1.25, 1, 0, 0]


def equations():
    x, y, u, v = (heyoka.make_vars(*(f"{name}{i}" for i in range(STARS))) for name in "xyuv")
    ax, ay = [[] for _ in x], [[] for _ in y]
    for i, j in itertools.combinations(range(STARS), 2):
        dx, dy = x[j] - x[i], y[j] - y[i]
        inverse_cube = heyoka.sum([dx**2, dy**2]) ** -1.5
        for terms, pull in ((ax, dx * inverse_cube), (ay, dy * inverse_cube)):
            terms[i].append((j + 1.0) * pull)
            terms[j].append(-(i + 1.0) * pull)
    rates = [*u, *v, *map(heyoka.sum, ax), *map(heyoka.sum, ay)]
    return list(zip([*x, *y, *u, *v], rates, strict=True))


def main():
    start = [float(value) for value in START]
    for decade in range(6, 13):
        integrator = heyoka.taylor_adaptive(equations(), start, tol=10.0**-decade)
        least = math.inf
        for _ in range(300):
            integrator.time = 0.0
            integrator.state[:] = start
            before = time.perf_counter()
            integrator.propagate_until(3.0)
            least = min(least, time.perf_counter() - before)
        print(10.0**-decade, least, *integrator.state)


if __name__ == "__main__":
    main()
