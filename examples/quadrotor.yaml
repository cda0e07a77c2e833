# A quadrotor takes off and flies to a point. Its controller runs 100 times a second, and holds the
# four thrusts in between.
name: quadrotor
parameters: {g: 9.81, m: 1, arm: 0.2, J: 0.01, goal: [1, 0.5, 2]}
discrete: {fore: 0, aft: 0, port: 0, starboard: 0}
equations: |
  # The position sets the tilt to aim for, and that the torques.
  lean(miss, speed) = clamp((4*miss - 3.6*speed)/g, -0.4, 0.4)
  lift = m*(g + 4*(goal[2] - quad.z) - 4*quad.vz)/quad.r33
  pitching = J*(200*(lean(goal[0] - quad.x, quad.vx) - quad.pitch) - 25*quad.wy)
  rolling = J*(200*(-lean(goal[1] - quad.y, quad.vy) - quad.roll) - 25*quad.wx)
  yawing = 2*J*(-25*quad.yaw - 10*quad.wz)
  # A rotor's drag turns the body by this many metres times its thrust.
  twist = 0.02
events:
  - every: 0.01
    set:
      fore: max(lift/4 - pitching/(2*arm) + yawing/(4*twist), 0)
      aft: max(lift/4 + pitching/(2*arm) + yawing/(4*twist), 0)
      port: max(lift/4 + rolling/(2*arm) - yawing/(4*twist), 0)
      starboard: max(lift/4 - rolling/(2*arm) - yawing/(4*twist), 0)
world:
  gravity: [0, 0, -g]
  ground: {normal: [0, 0, 1], friction: 0.8}
bodies:
  - name: quad
    mass: m
    inertia: [J, J, 2*J]
    shape: {box: [0.45, 0.45, 0.1]}
    position: [0, 0, 0.05]
    forces:
      - {force: [0, 0, fore], at: [arm, 0, 0], torque: [0, 0, twist*fore], frame: body}
      - {force: [0, 0, aft], at: [-arm, 0, 0], torque: [0, 0, twist*aft], frame: body}
      - {force: [0, 0, port], at: [0, arm, 0], torque: [0, 0, -twist*port], frame: body}
      - {force: [0, 0, starboard], at: [0, -arm, 0], torque: [0, 0, -twist*starboard], frame: body}
integrator: {method: rk4, dt: 0.002}
time: {until: 8, every: 0.02}
