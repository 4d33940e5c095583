name: contract_parser

# The router's decision paths, and the clause types that each is trained on. Any path can give any type.
paths:
  parties: [party]
  deal: [subject, delivery, warranty]
  money: [payment, guarantee]
  life: [term, termination, force_majeure]
  risk: [breach, liability, dispute, accident]
  duties: [obligation, confidentiality, ip]
  frame: [general, other]

# Text of these types has no fields.
off_topic: [other]

# `kinds`: the literals that can play this role. `tagged`: the model may also find it token by token.
# `once`: only the first in a document counts. `nests`: it may lie inside another field.
# `pattern`: a regular expression over folded text, whose group 1 is the field where the model tags nothing.
fields:
  title: {tagged: true, once: true}
  contract_no: {tagged: true}
  party:
    tagged: true
    # The model passes over some short names, such as 张三, when little stands around them.
    pattern: '(?:[甲乙丙买卖供需]方|(?:出租|承租|借款|出借|贷款|保证|委托|受托)[人方])(?:\([^()]{1,8}\))? ?[:为是][ _【\[]*([张李王赵刘陈孙周吴郑钱杨黄徐胡朱郭罗梁宋谢韩唐冯邓曹][\u4e00-\u9fff]{1,2}|[A-Z]公司)(?![\u4e00-\u9fffA-Za-z])'
    pattern_confidence: 0.85
  representative: {tagged: true}
  address: {tagged: true}
  id_card: {kinds: [id_card]}
  credit_code: {kinds: [credit_code]}
  phone: {kinds: [phone]}
  email: {kinds: [email]}
  bank_name: {tagged: true}
  bank_account: {kinds: [account]}
  plate: {kinds: [plate], nests: true}
  total_amount: {kinds: [money, number]}
  deposit: {kinds: [money, number]}
  penalty: {kinds: [money, number, rate]}
  amount: {kinds: [money, number]}
  interest_rate: {kinds: [rate]}
  sign_date: {kinds: [date]}
  start_date: {kinds: [date]}
  end_date: {kinds: [date]}
  duration: {kinds: [period]}
  deadline: {kinds: [date, period]}
  forum: {tagged: true}
  accident_time: {kinds: [date], tagged: true}
  accident_place: {tagged: true}
  responsible_party: {tagged: true}
  liability_share: {kinds: [rate], tagged: true}

# A literal of these kinds always has a role. Any other may have none.
always_fields: [money, id_card, credit_code, email, plate]

# A text is a whole document when it has one of the `marks` and `min_types` clause types,
# and the `unlike` types cover under half of it.
document: {type: contract, marks: [party, general], min_types: 4, unlike: [other, accident]}

# `pick` is first, surest (the value with most confidence behind it) or side (see laya_core/summary.py).
summary:
  title: {field: title, pick: first}
  contract_no: {field: contract_no, pick: first}
  party_a: {field: party, pick: side, sides: [甲方, 乙方], side: 0}
  party_b: {field: party, pick: side, sides: [甲方, 乙方], side: 1}
  total_amount: {field: total_amount, pick: surest}
  sign_date: {field: sign_date, pick: surest}
  start_date: {field: start_date, pick: surest}
  end_date: {field: end_date, pick: surest}
  forum: {field: forum, pick: first, prefer: dispute}

review_below: 0.7
