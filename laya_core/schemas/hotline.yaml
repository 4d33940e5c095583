# A city hotline: the model gives a message's topic, and the tables give its department and deadline.
# The departments and deadlines are an example. Edit them to your city's rules; that needs no training.
name: hotline
split: false

paths:
  城建: [城乡建设]
  环保: [环境保护]
  交通: [交通运输]
  文教: [教育文体]
  社保: [劳动和社会保障]
  商旅: [商贸旅游]
  卫健: [卫生计生]

# In each table the first row that fits decides. A row may test the `type`, `words` in the text, and the tables above.
tables:
  department:
    - {words: '电梯.{0,6}(?:困人|故障|停运)|困在电梯', value: 市场监督管理局}
    - {type: 城乡建设, words: '公积金', value: 住房公积金管理中心}
    - {type: 城乡建设, words: '违建|违章建筑|占道|摆摊|垃圾', value: 城市管理局}
    - {type: 城乡建设, value: 住房和城乡建设局}
    - {type: 环境保护, value: 生态环境局}
    - {type: 交通运输, words: '快递|邮政', value: 邮政管理局}
    - {type: 交通运输, value: 交通运输局}
    - {type: 教育文体, words: '图书馆|博物馆|文物|体育[馆场]|网吧', value: 文化旅游体育局}
    - {type: 教育文体, value: 教育局}
    - {type: 劳动和社会保障, words: '医保|医疗保险|新农合', value: 医疗保障局}
    - {type: 劳动和社会保障, value: 人力资源和社会保障局}
    - {type: 商贸旅游, words: '景区|旅行社|导游', value: 文化旅游体育局}
    - {type: 商贸旅游, value: 市场监督管理局}
    - {type: 卫生计生, value: 卫生健康委员会}
  deadline:
    - {words: '[燃煤]气泄[漏露]|困人|困在电梯|坍塌|塌陷|爆管', value: 2小时}
    - {department: 人力资源和社会保障局, words: '拖欠.{0,8}工资|欠薪', value: 3个工作日}
    - {department: 生态环境局, value: 7个工作日}
    - {value: 5个工作日}

review_below: 0.7
