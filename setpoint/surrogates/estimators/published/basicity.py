"""The flux study's slag balance: the lime that brings a converter's slag to its basicity."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

Percent = Annotated[float, Field(ge=0, le=100, strict=True)]
# A term of the balance: kg of lime for each unit of the product of these quantities.
Term = tuple[float, tuple[str | float, ...]]

_SILICA_PER_SILICON = 60 / 28
_KG_PER_TONNE_PERCENT = 10


def _name_or_number(most: float, what: str) -> PlainValidator:
    def checked(given: object) -> str | float:
        if isinstance(given, str):
            return given
        if isinstance(given, int | float) and not isinstance(given, bool) and 0 <= given < most:
            return float(given)
        raise ValueError(f"Give a column's name, or {what}")

    return PlainValidator(checked)


NameOrPercent = Annotated[str | float, _name_or_number(100, "a percentage")]
NameOrMass = Annotated[str | float, _name_or_number(float("inf"), "a mass of 0 or more")]


class Oxides(BaseModel):
    """Percent by mass."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    CaO: Percent
    SiO2: Percent
    MgO: Percent
    Al2O3: Percent

    @model_validator(mode="after")
    def _in_percent(self) -> Self:
        total = self.CaO + self.SiO2 + self.MgO + self.Al2O3
        if not 1.01 < total <= 101:
            raise ValueError(f"The oxides add up to {total:g}. Give them in percent, 100 at most in all")
        return self

    def surplus(self, basicity: float) -> float:
        """kg of basic oxides in a kg of this, beyond what its own acid oxides take up."""
        return (self.CaO + self.MgO - basicity * (self.SiO2 + self.Al2O3)) / 100


class Compositions(BaseModel):
    """The defaults are the study's, and stand in for any oxide that is left out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    lime: Oxides = Oxides(CaO=88, SiO2=2, MgO=2.8, Al2O3=1.8)
    dolomite: Oxides = Oxides(CaO=54, SiO2=1.55, MgO=37.75, Al2O3=0.7)
    lining: Oxides = Oxides(CaO=1.2, SiO2=3, MgO=78.8, Al2O3=1.4)

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return given | {
            name: field.default.model_dump() | given[name]
            for name, field in cls.model_fields.items()
            if isinstance(given.get(name), dict)
        }


class SlagBalance(BaseModel):
    """Each quantity is a column's name or a number. Basicity is (CaO + MgO) / (SiO2 + Al2O3)."""

    hot_metal: str  # t
    silicon: NameOrPercent  # oxidised, in percent of the hot metal
    dolomite: NameOrMass = 0.0  # kg
    scrap: NameOrMass = 0.0  # t
    scrap_silicon: NameOrPercent = 0.249
    basicity: float = Field(default=3.3, gt=0)
    wear: float = Field(default=0.3, ge=0, le=100)  # of the lining, in percent of the hot metal
    utilisation: float = Field(default=0.9, gt=0, le=1)
    compositions: Compositions = Compositions()

    def terms(self) -> list[Term]:
        """They sum to the kg of lime to charge, which is negative where the slag needs none."""
        useful = self.compositions.lime.surplus(self.basicity) * self.utilisation
        silica = self.basicity * _SILICA_PER_SILICON * _KG_PER_TONNE_PERCENT
        lining = self.compositions.lining.surplus(self.basicity) * _KG_PER_TONNE_PERCENT * self.wear
        return [
            (silica / useful, (self.hot_metal, self.silicon)),
            (silica / useful, (self.scrap, self.scrap_silicon)),
            (-lining / useful, (self.hot_metal,)),
            (-self.compositions.dolomite.surplus(self.basicity) / useful, (self.dolomite,)),
        ]
