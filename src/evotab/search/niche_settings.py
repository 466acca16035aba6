from evotab.search.settings import ELSA, PESA2

__all__ = ["ELSA", "PESA2"]
