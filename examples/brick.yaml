# A brick tumbles with no torque on it, as in NASA's second atmospheric check case for simulations
# with six degrees of freedom. Its spin wanders while its angular momentum stays put.
name: brick
bodies:
  - name: brick
    mass: 0.155404754                                  # In slugs and feet.
    inertia: [0.001894220, 0.006211019, 0.007194665]
    shape: {box: [8/12, 4/12, 2.25/12]}
    angular_velocity: [10*pi/180, 20*pi/180, 30*pi/180]
outputs: {p: brick.wx*180/pi, q: brick.wy*180/pi, r: brick.wz*180/pi}
conserved: [world.energy, world.lx, world.ly, world.lz]
integrator: {method: lie_rk4, dt: 0.01}
time: {until: 30, every: 0.1}
