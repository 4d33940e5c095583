# Medical records: fields only. With no `paths`, every text has the one type `text`.
name: medical
split: false

fields:
  疾病和诊断: {tagged: true, exact: true}
  症状: {tagged: true, exact: true}
  解剖部位: {tagged: true, exact: true}
  药物: {tagged: true, exact: true}
  手术: {tagged: true, exact: true}
  影像检查: {tagged: true, exact: true}
  实验室检验: {tagged: true, exact: true}

review_below: 0.8
