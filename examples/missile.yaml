# A missile steers by proportional navigation toward a target that flies straight. The missile takes
# 50 substeps of 1 ms within each of the target's steps.
name: missile
parameters: {N: 4, V: 600, error: 0.05, m: 80, stiffness: 400}
equations: |
  dx = target.x - missile.x
  dy = target.y - missile.y
  sight_rate = (dx*(target.vy - missile.vy) - dy*(target.vx - missile.vx))/(dx^2 + dy^2)
  turn_rate = N*sight_rate
  slip = atan2(missile.v, missile.u)
bodies:
  - name: missile
    mass: m
    inertia: [1, 50, 50]
    shape: {box: [3, 0.2, 0.2]}
    velocity: [V*cos(error), V*sin(error), 0]
    orientation: {yaw: error}
    substeps: 50
    forces:
      - {force: [-m*turn_rate*missile.vy, m*turn_rate*missile.vx, 0]}
      # The fins keep the nose into the wind.
      - {torque: [0, 0, 50*(stiffness*slip - sqrt(stiffness)*missile.wz)], frame: body}
  - {name: target, mass: 9000, shape: {box: [15, 10, 3]}, position: [8000, 0, 0], velocity: [-200, 0, 0]}
outputs:
  range: hypot(dx, dy)
  side_acceleration: V*turn_rate
events:
  - {name: hit, when: range < 1, stop: true}
integrator: {method: rk4, dt: 0.05}
time: {until: 12, every: 0.05}
