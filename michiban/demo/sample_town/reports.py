"""A typhoon night in the sample town. The texts are model-written."""

from dataclasses import dataclass

from michiban.demo.sample_town.plan import Place


@dataclass(frozen=True)
class Report:
    """Its places lie a few metres off the road, as people draw them."""

    id: str
    road_name: str
    places: list[Place]
    description: str
    status: str = "closed"


REPORTS = [
    Report(
        "water-main-works",
        "銀杏通り",
        [(-590, 204), (-500, 205), (-410, 203)],
        "水道管の取り替え工事のため、9時から17時まで全面通行止めにします。",
    ),
    Report(
        "car-in-water",
        "東川端筋",
        [(205, -490)],
        "道路が冠水して軽自動車が止まっています。中に人がいて、ドアが開かないようです。",
    ),
    Report(
        "flooded-underpass",
        "本町アンダーパス",
        [(815, 4), (900, 5), (985, 3)],
        "バイパスの下のアンダーパスが冠水しています。まだ車が入っていきます。",
    ),
    Report(
        "tree-on-one-way",
        "呉服筋",
        [(-395, 700)],
        "街路樹が倒れて道をふさいでいます。けが人はいません。",
    ),
    Report(
        "hamlet-landslide",
        "奥沢線",
        [(-1056, 1218)],
        "奥沢へ上がる道で土砂崩れ。道が完全に埋まっています。",
    ),
    Report(
        "bridge-inspection",
        "見本大橋",
        [(-28, 404), (0, 405), (28, 404)],
        "橋の点検のため、22時から翌朝5時まで全面通行止め。",
    ),
    Report(
        "riverside-flooding",
        "西川端筋",
        [(-195, -380), (-196, -300), (-195, -220)],
        "川沿いの道が２０センチほど冠水しています。",
    ),
    Report(
        "hamlet-road-works",
        "奥沢線",
        [(-1086, 1350)],
        "舗装の補修工事のため、13時から15時まで通行止め。",
    ),
    Report(
        "cyclist-hurt",
        "工場筋",
        [(1204, 700)],
        "A sign blew down on the road and hit a cyclist. He is bleeding and can't stand.",
    ),
    Report(
        "market-street-reopened",
        "市場通り",
        [(-990, -196), (-900, -195), (-810, -196)],
        "倒木の撤去が終わりました。通行止めを解除します。",
        status="open",
    ),
    Report("outside-the-town", "", [(6000, 5000)], "となり町へ向かう道に木が倒れているそうです。"),
    Report("no-location", "", [], "家の前の道が水びたしで通れません。"),
]
