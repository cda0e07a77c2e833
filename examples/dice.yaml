# Five dice are thrown into a tray. They bounce, tumble and slide, and each ends at rest on a face.
# Bodies pass through each other.
name: dice
seed: 3
parameters: {size: 0.08, bounce: 0.5, grip: 0.4}
world:
  gravity: [0, 0, -9.81]
  walls: {min: [-0.5, -0.5, 0], max: [0.5, 0.5, 1], restitution: bounce, friction: grip}
bodies:
  - name: die
    count: 5
    mass: 0.1
    shape: {box: [size, size, size]}
    position: [-0.4, 0.16*(i - 2), 0.4]
    velocity: [1.5 + uniform(i), 0, 0]
    orientation: ["normal(i, 0)", "normal(i, 1)", "normal(i, 2)", "normal(i, 3)"]
    angular_velocity: ["10*normal(i, 4)", "10*normal(i, 5)", "10*normal(i, 6)"]
integrator: {method: rk4, dt: 0.002}
time: {until: 3, every: 0.01}
