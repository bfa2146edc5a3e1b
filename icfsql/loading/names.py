"""The usual names of columns, and the columns that each kind of input has."""

import re
from dataclasses import dataclass

# For each role, groups of names from the surest to the least sure: `movieId` wins over `title`.
Names = tuple[frozenset[str], ...]


def plain(name: str) -> str:
    """`User-ID`, `user_id` and `userId` are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def _names(*groups: str) -> Names:
    return tuple(frozenset(group.split()) for group in groups)


def _ids(nouns: str) -> str:
    endings = ("id", "ids", "idx", "key", "no", "number", "code", "uuid")
    return " ".join(f"id{noun} " + " ".join(noun + end for end in endings) for noun in nouns.split())


_PEOPLE = "customer cust client member reviewer rater reader visitor viewer buyer shopper person listener"
_THINGS = "product movie film book article song track game anime business recipe video joke course place"
_TITLES = "title itemtitle itemname movietitle moviename booktitle producttitle productname"

_USER = _names(
    _ids("user") + " uid",
    _ids(_PEOPLE),
    f"user users {_PEOPLE}",
    _ids("account profile player student session") + " username customername profilename",
    "u email account player student session",
)
_ITEM = _names(
    _ids("item") + " iid",
    _ids(_THINGS) + " isbn isbn13 asin sku stockcode",
    f"item items {_THINGS}",
    _ids("artist album restaurant hotel app post content show") + " parentasin",
)
_RATING = _names(
    "rating ratings bookrating movierating userrating itemrating productrating ratingvalue starrating",
    "stars star score overall reviewscore reviewrating rate",
    "r value vote grade preference",
)
_TIME = _names(
    "ratedat ratedon ratingtimestamp ratingdate daterated",
    "timestamp ts unixtime unixtimestamp unixreviewtime epoch",
    "updatedat updated modifiedat",
    "datetime createdat created eventtime reviewtime reviewdate purchasedat orderedat orderdate invoicedate",
    "t time date when",
)
_TRUSTER = _names(_ids("truster trustor follower source") + " truster trustor follower source src from")
_TRUSTEE = _names(
    _ids("trustee trusted followee followed following friend target")
    + " trustee trusted followee followed following friend target dst to"
)


@dataclass(frozen=True)
class Kind:
    """A kind of input. Its roles are in the order of `--columns`, and the first `required` must be there."""

    noun: str
    roles: dict[str, Names]
    required: int
    usage: str
    ignores_other_columns: bool = False

    def knows(self, name: str) -> bool:
        key = plain(name)
        return any(key in group for names in self.roles.values() for group in names)


_RATED_ITEM = (*_ITEM, *_names(_TITLES, "i"))

RATINGS = Kind(
    "ratings",
    {"user": _USER, "item": _RATED_ITEM, "rating": _RATING, "time": _TIME},
    required=2,
    usage="--columns USER,ITEM[,RATING[,TIME]]",
)
TRUST = Kind(
    "trust",
    {
        "truster": (*_TRUSTER, *_names("user1 userid1 usera fromuser fromuserid sourceuserid"), *_USER),
        "trustee": (*_TRUSTEE, *_names("user2 userid2 userb touser touserid targetuserid trusteduserid")),
        "trust": _names("trust trustvalue trustrating truststatement", "value weight sign rating score"),
    },
    required=2,
    usage="--trust-columns FROM,TO[,TRUST]",
)
ITEMS = Kind(
    "titles",
    {"item": (*_ITEM[:2], *_names("id"), *_ITEM[2:]), "title": _names(_TITLES, "name", "label description")},
    required=2,
    usage="--items-columns ITEM,TITLE",
    ignores_other_columns=True,
)
PAIRS = Kind(
    "pairs",
    {"user": _USER, "item": _RATED_ITEM},
    required=2,
    usage="--columns USER,ITEM",
    ignores_other_columns=True,
)
IDS = Kind(
    "ids",
    {"id": _names(" ".join(["id ids", *frozenset().union(*_USER[:3], *_ITEM)]))},
    required=1,
    usage="--columns ID",
)
