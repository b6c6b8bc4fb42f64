"""Spanish, on a QWERTY keyboard."""

from textarmor.text.language import Language
from textarmor.text.words import word_set

SPANISH = Language(
    code="es",
    name="Spanish",
    keyboard=("qwertyuiop", "asdfghjklñ", "zxcvbnm"),
    accents=("aá", "eé", "ií", "nñ", "oó", "uúü"),
    negations=word_set(
        """no ni nunca jamás jamas nada nadie ningún ningun ninguno ninguna tampoco sin apenas"""
    ),
    numbers=word_set(
        """cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce
        quince veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien ciento
        mil millón millones docena"""
    ),
    weekdays=word_set("lunes martes miércoles jueves viernes sábado domingo"),
    function_words=word_set(
        """el la los las lo un una unos unas al del yo tú él ella usted nosotros vosotros ellos
        ellas me te se le les nos os mí ti mi mis tu tus su sus nuestro nuestra este esta esto
        estos estas ese esa eso que qué quien cual como cómo cuando donde y e o u pero porque
        si aunque a de en con por para sobre entre hasta desde contra soy eres es somos son
        era fue ser estoy está están estaba estar he has ha hemos han había hay puede muy más
        menos tan ya también todo toda todos todas"""
    ),
    trusts_swaps=True,
    neutral_clauses=(
        "En fin.",
        "Eso es todo.",
        "Como decía.",
        "Fin del mensaje.",
        "Para que conste.",
        "Seré breve.",
        "Enviado desde mi teléfono.",
        "La ventana está abierta.",
    ),
    contradicting_clauses=(
        "Pero fue horrible.",
        "Pero fue maravilloso.",
        "Pero eso es falso.",
    ),
)
