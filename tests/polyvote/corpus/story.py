"""A short news story in three languages, aligned by position."""

EN = [
    "The town library reopened on Monday after two years of repairs.",
    "A storm had torn off its roof.",
    "Thousands of books were ruined by the rain.",
    "The mayor thanked the volunteers, who had collected money at the market every weekend.",
    "Children can now borrow musical instruments as well.",
    "A café will open on the ground floor next spring.",
]
DE = [
    "Die Stadtbibliothek wurde am Montag nach zwei Jahren Reparatur wieder eröffnet.",
    "Ein Sturm hatte ihr Dach abgerissen.",
    "Tausende Bücher wurden vom Regen zerstört.",
    "Der Bürgermeister dankte den Freiwilligen, die jedes Wochenende auf dem Markt Geld sammelten.",
    "Kinder können jetzt auch Musikinstrumente ausleihen.",
    "Im nächsten Frühjahr öffnet im Erdgeschoss ein Café.",
]
JA = [
    "町の図書館は2年間の修理を経て月曜日に再開した。",
    "嵐で屋根が吹き飛ばされていた。",
    "何千冊もの本が雨で台無しになった。",
    "市長は、毎週末に市場でお金を集めたボランティアに感謝した。",
    "子どもたちは楽器も借りられるようになった。",
    "来年の春には1階にカフェがオープンする。",
]
