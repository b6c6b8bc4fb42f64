"""French, on an AZERTY keyboard."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

FRENCH = Language(
    code="fr",
    name="French",
    keyboard=("azertyuiop", "qsdfghjklm", "wxcvbn"),
    accents=("aàâ", "cç", "eéèêë", "iîï", "oô", "uùû"),
    negations=word_set(
        """ne pas non ni jamais rien personne aucun aucune aucunement nullement sans guère"""
    ),
    negating_parts=("n'", "n’"),
    numbers=word_set(
        """zéro deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze
        seize vingt trente quarante cinquante soixante cent cents mille million millions
        milliard milliards douzaine"""
    ),
    weekdays=word_set("lundi mardi mercredi jeudi vendredi samedi dimanche"),
    function_words=word_set(
        """le la les un une des du de au aux je tu il elle on nous vous ils elles me te se lui
        leur leurs moi toi y en mon ma mes ton ta tes son sa ses notre nos votre vos ce cet
        cette ces ça cela qui que quoi dont où quand comment pourquoi et ou mais donc car si
        comme à dans sur sous par pour avec chez vers entre contre avant après depuis suis es
        est sommes êtes sont était été être ai as a avons avez ont avait avoir peut doit va
        très trop plus moins aussi tout tous toute toutes même"""
    ),
    trusts_swaps=True,
    neutral_clauses=(
        "Voilà.",
        "Bref.",
        "C'est tout.",
        "Pour information.",
        "Fin du message.",
        "Comme je le disais.",
        "Envoyé de mon téléphone.",
        "La fenêtre est ouverte.",
    ),
    contradicting_clauses=(
        "Mais c'était horrible.",
        "Mais c'était merveilleux.",
        "Mais c'est faux.",
    ),
)
