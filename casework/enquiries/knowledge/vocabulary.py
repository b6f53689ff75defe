"""Word lists for questions to a town hall. Model-written."""

# Words that shape a question without saying what it is about; Japanese in Sudachi's normal form.
_EMPTY = """
為る 有る 居る 成る 出来る 行く 来る 良い 無い 下さる 頂く 呉れる 致す 御座る 遣る 言う 思う
教える 知る 分かる 聞く 伺う 願う 済む 掛かる 構う 仕舞う 宜しい 付く 因る
事 物 もの 時 際 場合 方 方法 為 様 よう 御 さん 達 等 先 頃 位 何時 何時頃 何日 何番 幾 当たり
可能 大丈夫 質問 一緒
a an the i we you my our your me us it its they them their this that these those there here
am is are was were be been do does did have has had can ca cannot could may might must shall should
will wo would to of in on at for from by with about as into and or if so but what when where who
whom which why how much many long please tell know want like go hello hi thanks thank
any some possible ok okay allowed able way
"""
EMPTY = tuple(_EMPTY.split())

# Words that pick between passages on one subject, but that an answer need not repeat.
LIGHT = ("貰う", "欲しい", "要る", "必要", "場所", "need", "get")

_SYNONYMS = """
土のう, 土嚢, どのう
罹災, りさい
証明書, 証明
避難所, 避難先
役場, 役所, 市役所, 町役場
連絡, 通報, 知らせる, 問い合わせ, 届け出
電話, 電話番号
料金, 手数料, 費用, 値段, 有料, 無料, お金
期限, 締め切り, 締切
申請, 申し込み, 申し込む
処分, 捨てる, 廃棄
配布, 配る, 配付, 受け取る, もらう
必要, 要る
持参, 持ち物, 持つ
食料, 食べ物, 食品, 食糧
車, 自動車, 乗用車, マイカー
道路, 道
穴, 陥没
冠水, 水没
通行止め, 通行止, 通行禁止, 封鎖
詰まり, 詰まる
使う, 利用, 使用
夜間, 夜, 夜中
土日, 週末
shelter, evacuation centre, evacuation center
sandbag, sand bag
town hall, city hall, town office
fee, cost, price, charge, free, pay
phone, call, telephone, phone number, contact
bring, take, carry
reservation, reserve, book
apply, application
car park, parking
photo, picture, photograph
"""
SYNONYMS = tuple(line.split(", ") for line in _SYNONYMS.strip().splitlines())
