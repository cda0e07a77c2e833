# One stiff hair in the unit cell. Clamped at its root, it swings down, wraps around the ball and
# comes to rest against it. Each step of 1/60 s is thousands of times what an explicit method allows.
name: hair
parameters: {ea: 1e4, ei: 1e-4}
world:
  gravity: [0, -9.81]
  drag: 1
  walls: {min: [0, 0], max: [1, 1], friction: 0.3}
  spheres: [{center: [0.35, 0.6], radius: 0.15, friction: 0.3}]
strands:
  - {name: hair, particles: 100, from: [0.1, 0.9], to: [0.9, 0.9], mass: 0.01,
     stretch: ea, bend: ei, pinned: 2}
outputs:
  length: hair.length
  energy: world.energy
time: {until: 5, every: 1/30}
