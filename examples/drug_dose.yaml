# Three people each swallow a drug twice, twelve hours apart. The fit finds how fast it is absorbed
# and cleared, which they share, and the volume that it spreads through in each of them.
# The data is made up, from the closed form with 4% noise: rates of 1.2 and 0.15 an hour, and volumes
# of 28, 41 and 33 litres.
#   hooke optimize examples/drug_dose.yaml --residuals residuals.csv
name: drug dose
parameters: {absorption: 3, clearance: 0.05, volume: 50, dose: 300}
equations:
  - gut' = -absorption*gut
  - blood' = absorption*gut - clearance*blood
initial: {gut: 0, blood: 0}
events:
  - {at: [0, 12], set: {gut: gut + dose}}
outputs:
  conc: blood/volume
optimize:
  vary:
    absorption: {log: true}
    clearance: {log: true}
    volume: {log: true, each: true}
  fit: {file: drug_dose.csv, by: subject, sigma: 0.04*conc + 0.02}
