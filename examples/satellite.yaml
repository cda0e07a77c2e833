# The Earth's bulge, J2, turns the plane of a satellite's orbit. At this height and tilt it turns
# about one degree a day, and so keeps pace with the Sun.
name: satellite
parameters:
  mu: 3.986004418e14
  R: 6378137
  J2: 1.08262668e-3
  a: R + 700e3
  tilt: 98.19*pi/180
equations: |
  r = sqrt(sat.x^2 + sat.y^2 + sat.z^2)
  bulge = 1.5*J2*(R/r)^2
  pull(extra) = -sat.mass*mu/r^3*(1 + bulge*(extra - 5*(sat.z/r)^2))
bodies:
  - name: sat
    mass: 2000
    inertia: [1500, 2500, 3000]
    position: [a, 0, 0]
    velocity: [0, sqrt(mu/a)*cos(tilt), sqrt(mu/a)*sin(tilt)]
    forces: [{force: [pull(1)*sat.x, pull(1)*sat.y, pull(3)*sat.z]}]
outputs:
  node_degrees: atan2(world.lx, -world.ly)*180/pi
  energy: sat.speed^2/2 - mu/r*(1 + bulge*(1/3 - (sat.z/r)^2))
conserved: [energy, world.lz]
integrator: {method: rk4, dt: 10}
time: {until: 86400, every: 60}
