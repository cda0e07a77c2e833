# A ship that is heeled 10 degrees rolls back and forth. Its buoyancy acts through the metacentre,
# GM above the centre of mass, so the period is 2*pi*radius/sqrt(g*GM).
name: ship
parameters:
  g: 9.81
  m: 1.2e7
  GM: 1.2
  radius: 7.5         # Of gyration in roll.
  waterplane: 2000    # Its area.
  damping: 0.03       # As a share of the critical one.
  heel: 10*pi/180
world: {gravity: [0, 0, -g]}
bodies:
  - name: ship
    mass: m
    inertia: [m*radius^2, m*30^2, m*31^2]
    shape: {box: [120, 20, 12]}
    orientation: {roll: heel}
    forces:
      - {force: [0, 0, m*g - 1025*g*waterplane*ship.z], at: [0, 0, GM]}
      - {torque: [-2*damping*m*radius*sqrt(g*GM)*ship.wx, 0, 0], frame: body}
outputs: {roll_degrees: ship.roll*180/pi}
integrator: {method: rk4, dt: 0.1}
time: {until: 120, every: 0.2}
