# What holds for every entity. On its own it maps nothing, for types that a custom profile reads.
personal: [
  email, e-mail address, mail, mail address, phone, phone number, telephone, tel, mobile phone, fax,
  fax number, first name, last name, given name, family name, full name, surname, contact,
  contact point, contact name, contact person, contact phone, contact email, reporter, reporter name,
  reporter phone, reporter tel, reporter email, reporter address, reporter contact, reported by,
  caller name, caller phone, requester name,
  氏名, お名前, フリガナ, ふりがな, 電話, 電話番号, 携帯電話, 携帯番号, メール, メールアドレス, 連絡先,
  通報者, 通報者名, 通報者氏名, 通報者住所, 通報者電話番号, 通報者連絡先, 投稿者, 投稿者名, 依頼者, 依頼者名,
]
