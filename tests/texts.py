"""A few sentences in several languages, enough to tell each by."""

ENGLISH = [
    "Thank you",
    "The children are playing with their dog in the garden.",
    "We would like to book a room for three nights.",
    "My brother works at the hospital near the station.",
    "It has been raining since early this morning.",
    "Could you tell me where the nearest bakery is?",
]
FRENCH = [
    "Merci",
    "Les enfants jouent avec leur chien dans le jardin.",
    "Nous voudrions réserver une chambre pour trois nuits.",
    "Mon frère travaille à l’hôpital près de la gare.",
    "Il pleut depuis tôt ce matin.",
    "Pourriez-vous me dire où se trouve la boulangerie la plus proche ?",
]
GERMAN = [
    "Danke",
    "Die Kinder spielen mit ihrem Hund im Garten.",
    "Wir möchten ein Zimmer für drei Nächte buchen.",
    "Mein Bruder arbeitet im Krankenhaus in der Nähe des Bahnhofs.",
    "Es regnet schon seit dem frühen Morgen.",
    "Können Sie mir sagen, wo die nächste Bäckerei ist?",
]
CHINESE = [
    "谢谢",
    "孩子们正在花园里和他们的狗玩。",
    "我们想预订一个房间，住三个晚上。",
    "我哥哥在车站附近的医院工作。",
    "从今天清晨起一直在下雨。",
    "你能告诉我最近的面包店在哪里吗？",
]


def lines(*columns, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in zip(*columns, strict=True))
