# A square cloth, held at two corners, falls over a ball. Strands are its threads one way, and
# repeated springs the other way and across.
name: cloth
parameters: {n: 14, gap: 1/(n - 1), k: 500}
world:
  gravity: [0, 0, -9.81]
  drag: 1
  spheres: [{center: [0.5, 0.6, 0.55], radius: 0.25, friction: 0.3}]
strands:
  - {name: cloth, count: n, particles: n, from: [i*gap, 0, 1], to: [i*gap, 1, 1], mass: 0.2/n,
     stretch: k*gap, bend: 1e-5, radius: 0.01}
springs:
  - {between: ["cloth[i][j]", "cloth[i+1][j]"], for: [i in 0..n-2, j in 0..n-1], stiffness: k}
  - {between: ["cloth[i][j]", "cloth[i+1][j+1]"], for: [i in 0..n-2, j in 0..n-2], stiffness: k/100}
  - {between: ["cloth[i+1][j]", "cloth[i][j+1]"], for: [i in 0..n-2, j in 0..n-2], stiffness: k/100}
events:
  - {at: 0, set: {"cloth[0][0].pinned": 1, "cloth[n-1][0].pinned": 1}}
outputs: {energy: world.energy}
time: {until: 2, every: 0.1}
