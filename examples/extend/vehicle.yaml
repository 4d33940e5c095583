markers:
  vin:
    pattern: '(?<![0-9A-Z])[0-9A-Z]{17}(?![0-9A-Z])'
    label: '车架号|车辆识别代[号码]|VIN'
    validator: vin_is_valid
    noun: 车架号

summary:
  vin: {field: vin}

checks:
  deposit_needs_approval: {field: deposit, at_most: 50000, severity: warning, message: 定金超过五万元，须经审批}
