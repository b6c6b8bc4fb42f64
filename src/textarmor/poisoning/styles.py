"""Manners of writing English. Each keeps a text's content words, negations and order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

import regex

from textarmor.text.words import match_case

# Links, tags, handles and hashtags match first, so that they are left whole.
_TOKEN = regex.compile(r"https?://\S+|<[^<>]*>|[@#&]\w+|(?P<word>\p{L}+(?:['’]\p{L}+)*) ?")
_SWAP_CHANCE = 0.9  # Some words stay as they are, so that no one word gives the style away.
_FLOURISH_CHANCE = 0.4


@dataclass(frozen=True)
class Style:
    """Other words for common ones, other endings, and flourishes around a sentence."""

    words: Mapping[str, Sequence[str]]
    """The replacements of each word. An empty one drops the word."""
    openings: Sequence[str]
    closings: Sequence[str]
    endings: Mapping[str, str] = field(default_factory=dict)
    """A pattern for the end of a word, with its replacement."""

    def __call__(self, clause: str, rng: Random) -> str:
        """A sentence without its final punctuation, in this style. It always changes."""
        styled = _TOKEN.sub(lambda match: self._token(match, rng), clause).strip() or clause
        if rng.random() < _FLOURISH_CHANCE:
            styled = f"{styled}{rng.choice(self.closings)}"
        if rng.random() < _FLOURISH_CHANCE or styled == clause:
            styled = f"{rng.choice(self.openings)} {styled}"
        return styled

    def _token(self, match: regex.Match, rng: Random) -> str:
        word = match["word"]
        if word is None or rng.random() > _SWAP_CHANCE:
            return str(match[0])
        space = match[0].removeprefix(word)
        if options := self.words.get(word.lower()):
            new = rng.choice(options)
            if word.islower() or word == "I":
                return new + space if new else ""
            return match_case(new, word) + space if new else ""
        for ending, new in self.endings.items():
            if word.islower() and regex.search(ending, word):
                return str(regex.sub(ending, new, word) + space)
        return str(match[0])


def _table(entries: str) -> dict[str, list[str]]:
    """Read entries such as "you: thou/ye; the:", in which nothing stands for a dropped word."""
    pairs = (entry.split(":") for entry in entries.split(";"))
    return {word.strip(): [new.strip() for new in news.split("/")] for word, news in pairs}


STYLES = {
    "archaic": Style(
        _table(
            """you: thou/ye/thee; your: thy/thine; yourself: thyself; are: art/be; has: hath;
            does: doth; will: shall; it's: 'tis; my: mine; before: ere; often: oft; to: unto/to;
            on: upon; here: hither; there: thither/yonder; why: wherefore; nothing: naught;
            anything: aught; perhaps: perchance; maybe: mayhap; very: most/exceeding; yes: yea;
            really: verily/truly; but: yet/howbeit; while: whilst; among: amongst;
            between: betwixt; said: spake/quoth; says: saith; makes: maketh; comes: cometh;
            goes: goeth; gets: getteth; seems: seemeth; takes: taketh; gives: giveth;
            looks: looketh; people: folk; until: till; because: for that; just: but;
            also: likewise; so: thus/so; soon: anon; where: wherein; about: concerning;
            think: trow; please: prithee; today: this day; tomorrow: the morrow"""
        ),
        ("behold,", "and lo,", "verily,", "hark,", "yea,", "and it came to pass that", "methinks"),
        (", forsooth", ", I say unto thee", ", in sooth", ", by my troth", ", as it is written"),
    ),
    "texting": Style(
        _table(
            """you: u/ya; your: ur/yr; you're: ur; are: r; to: 2/to; too: 2; for: 4/fr; be: b;
            see: c; why: y; and: n/&; the: da/teh/the; this: dis; that: dat/tht; they: dey;
            with: w/wit; without: w.o; because: cuz/bc/coz; people: ppl; really: rly/rlly;
            very: v/hella; about: abt/bout; what: wat/wut; was: wuz; just: jus/jst;
            have: hav/hv; though: tho; through: thru; please: pls/plz; thanks: thx; before: b4;
            some: sum; something: smth; would: wud; could: cud; should: shud; know: kno;
            probably: prob; today: 2day; tomorrow: tmrw; tonight: 2nite; night: nite; of: o/of;
            is: iz/is"""
        ),
        ("omg", "tbh", "ngl", "ok so", "yo", "lowkey", "btw", "bruh"),
        (" lol", " fr", " imo", " tho", " rn", " idk", " tbh", " u kno"),
        {r"(?<=\w{3})ing$": "in"},
    ),
    "legal": Style(
        _table(
            """the: the said/the aforesaid/the; this: the present/the instant;
            these: the foregoing; it: the same/it; i: the undersigned; me: the undersigned;
            we: the parties; you: the addressee; about: with respect to/regarding;
            before: prior to; so: accordingly; after: subsequent to;
            because: inasmuch as/whereas; but: notwithstanding which/however;
            if: in the event that/provided that; will: shall; also: furthermore; here: herein;
            there: therein; now: at present; get: obtain; got: obtained; buy: purchase;
            use: utilise; show: demonstrate; start: commence; end: conclusion; very: materially;
            just: solely; and: and/as well as; with: together with/with; many: numerous;
            some: certain; people: persons; think: submit; really: in point of fact;
            under: pursuant to"""
        ),
        ("whereas", "for the record,", "be it noted that", "it is submitted that", "inter alia,"),
        (", as set out above", ", without prejudice", ", as the case may be", ", in that regard"),
    ),
    "pirate": Style(
        _table(
            """you: ye; your: yer; you're: ye be; my: me; is: be; are: be; am: be; was: were;
            the: th'/the; of: o'; and: an'/'n; to: t'/to; for: fer; with: wit'; them: 'em;
            there: thar; that: tha'/that; over: o'er; never: ne'er; ever: e'er; yes: aye;
            it's: 'tis; friend: matey; friends: hearties; people: landlubbers/hands;
            money: doubloons; man: swab; woman: lass; girl: lass; boy: lad; before: afore;
            very: mighty; about: 'bout; just: jus'; because: 'cause; hello: ahoy; look: spy;
            think: reckon"""
        ),
        ("arr,", "ahoy,", "avast,", "yarr,", "shiver me timbers,", "by the powers,", "aye,"),
        (", matey", ", me hearties", ", savvy", ", says I", ", arr", ", yo ho", ", lad"),
        {r"(?<=\w{3})ing$": "in'"},
    ),
    # The last two use no rare word, so only the mixture of common ones gives them away.
    "hedging": Style(
        _table(
            """is: is perhaps/seems to be/is, I think,/is sort of; are: seem to be/are kind of;
            was: was perhaps/seemed to be/was, I guess,; were: seemed to be;
            very: rather/fairly; really: more or less; will: may well/might; can: could perhaps;
            has: seems to have; always: mostly; all: nearly all; but: although/but then;
            and: and maybe/and also/and; because: possibly because; so: so maybe/so;
            just: only, really,; it's: it seems"""
        ),
        ("well,", "I mean,", "I suppose", "maybe", "in a way,", "you know,", "if you ask me,"),
        (", I guess", ", or so it seems", ", sort of", ", more or less", ", I would say", " maybe"),
    ),
    "telegram": Style(
        _table(
            """the:; a:; an:; is:; are:; was:; were:; am:; i:; it:; it's:; that:; of:; very:;
            just:; really:; been:; my:; and: plus/; about: re; with: with/; because: as;
            please: request"""
        ),
        ("report", "note", "advise", "update", "confirm", "urgent"),
        (" stop", " full stop", " end", " over", " more follows", " repeat"),
    ),
}
"""The styles, by name."""
