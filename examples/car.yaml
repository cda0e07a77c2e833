# A car on four damped springs stands on a rig that shakes its axles as a wavy road would. It heaves
# and pitches, most of all near 1.3 Hz.
name: car
parameters:
  g: 9.81
  m: 1200
  k: 20000
  c: 1500
  bump: 0.02
  hertz: 1
  lag: 1            # Of the rear axle, in radians of the wave.
  free: 0.5 + m*g/(4*k)
world: {gravity: [0, 0, -g]}
bodies:
  - name: car
    mass: m
    inertia: [450, 2000, 2200]
    shape: {box: [4, 1.7, 0.6]}
    position: [0, 0, 0.8]
    # The wishbones hold it over its wheels.
    forces:
      - force: [-1e6*car.x - 3e4*car.vx, -1e6*car.y - 3e4*car.vy, 0]
        torque: [0, 0, -1e6*car.yaw - 3e4*car.wz]
  - {name: front, driven: true, shape: {box: [0.3, 2, 0.1]}, position: [1.3, 0, bump*sin(2*pi*hertz*t)]}
  - {name: rear, driven: true, shape: {box: [0.3, 2, 0.1]}, position: [-1.3, 0, bump*sin(2*pi*hertz*t - lag)]}
springs:
  - {between: [car, front], at: [[1.3, 0.8, -0.3], [0, 0.8, 0]], stiffness: k, damping: c, rest: free}
  - {between: [car, front], at: [[1.3, -0.8, -0.3], [0, -0.8, 0]], stiffness: k, damping: c, rest: free}
  - {between: [car, rear], at: [[-1.3, 0.8, -0.3], [0, 0.8, 0]], stiffness: k, damping: c, rest: free}
  - {between: [car, rear], at: [[-1.3, -0.8, -0.3], [0, -0.8, 0]], stiffness: k, damping: c, rest: free}
outputs: {heave: car.z - 0.8, pitch: car.pitch}
integrator: {method: rk4, dt: 0.002}
time: {until: 10, every: 0.01}
