# A light aircraft, let go 5 m/s too fast, trades speed for height about every 30 seconds. This
# phugoid has Lanchester's period, pi*sqrt(2)*V/g, lengthened by the damping in pitch. The frame is
# north, east, down.
name: aircraft
parameters:
  g: 9.81
  m: 1250
  V: 54              # The trimmed speed.
  excess: 5
  rho: 1.225
  S: 17.1            # Wing area.
  c: 1.74            # Chord.
  CL0: m*g/(0.5*rho*V^2*S)
  CLa: 4.44
  CD: 0.05
  Cma: -0.68
  Cmq: -10
equations: |
  alpha = atan2(plane.w, plane.u)
  qS = 0.5*rho*plane.speed^2*S
  lift = qS*(CL0 + CLa*alpha)
  drag = qS*CD
  thrust = 0.5*rho*V^2*S*CD
  moment = qS*c*(Cma*alpha + Cmq*plane.wy*c/(2*plane.speed))
world: {gravity: [0, 0, g]}
bodies:
  - name: plane
    mass: m
    inertia: [1420, 4070, 4790]
    shape: {box: [8, 10, 1]}
    position: [0, 0, -1000]
    velocity: [V + excess, 0, 0]
    forces:
      - force: [thrust + lift*sin(alpha) - drag*cos(alpha), 0, -lift*cos(alpha) - drag*sin(alpha)]
        torque: [0, moment, 0]
        frame: body
outputs: {altitude: -plane.z, speed: plane.speed, pitch: plane.pitch}
integrator: {method: rk4, dt: 0.02}
time: {until: 120, every: 0.2}
