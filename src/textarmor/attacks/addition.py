"""The kind of attack that only adds text which says nothing of the label."""

from textarmor.attacks.recipe import Attack


class Addition(Attack):
    """The original stays whole, so its meaning needs no similarity limit and no judge."""

    @property
    def judged(self) -> bool:
        return False
