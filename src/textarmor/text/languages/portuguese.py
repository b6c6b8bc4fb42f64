"""Portuguese, on a QWERTY keyboard."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

PORTUGUESE = Language(
    code="pt",
    name="Portuguese",
    keyboard=("qwertyuiop", "asdfghjklç", "zxcvbnm"),
    accents=("aáàâã", "cç", "eéê", "ií", "oóôõ", "uú"),
    negations=word_set(
        """não nao nem nunca jamais nada ninguém ninguem nenhum nenhuma tampouco sem"""
    ),
    numbers=word_set(
        """zero dois duas três quatro cinco seis sete oito nove dez onze doze treze catorze
        quinze vinte trinta quarenta cinquenta sessenta setenta oitenta noventa cem cento mil
        milhão milhões dúzia"""
    ),
    weekdays=word_set("segunda terça quarta quinta sexta sábado domingo"),
    function_words=word_set(
        """o a os as um uma uns umas eu tu ele ela você nós vocês eles elas me te se lhe nos meu
        minha teu tua seu sua nosso nossa este esta isto esse essa isso que quem qual como
        quando onde porque e ou mas de em com por para sobre entre até desde contra do da dos
        das no na nas ao à aos pelo pela sou é somos são era foi ser estou está estão estar
        tenho tem têm ter há pode muito mais menos tão já também todo toda todos todas tudo"""
    ),
    neutral_clauses=(
        "Enfim.",
        "É isso.",
        "Como eu disse.",
        "Fim da mensagem.",
        "Só para constar.",
        "Serei breve.",
        "Enviado do meu telefone.",
        "A janela está aberta.",
    ),
    contradicting_clauses=(
        "Mas foi horrível.",
        "Mas foi maravilhoso.",
        "Mas isso é falso.",
    ),
)
