# A plucked string, which is back in its first shape at t = 2. Any dt above dx/c, the CFL limit, is
# unstable: try `--dt 0.006`.
name: wave on a string
parameters: {n: 200, c: 1, dx: 1/n}
equations:
  - u[i]'' = c^2*(u[i-1] - 2*u[i] + u[i+1])/dx^2 for i in 1..n-1
  - u[0] = 0
  - u[n] = 0
initial:
  u[i]: exp(-((i*dx - 0.3)/0.08)^2)
outputs:
  energy: dx/2*(sum(u[i]'^2 for i in 1..n-1) + sum((c*(u[i+1] - u[i])/dx)^2 for i in 0..n-1))
conserved: [energy]
integrator: {method: verlet, dt: dx/(2*c)}
time: {until: 2}
