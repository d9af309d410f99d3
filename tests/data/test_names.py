import pytest

from setpoint.data.drafting.names import unit_of


@pytest.mark.parametrize(
    ("header", "unit"),
    [("soak_min", "min"), ("end_C_pct", "%"), ("cooling_c_s", ""), ("gas_kwh_t", ""), ("cost_per_t", "")],
)
def test_a_rates_denominator_is_not_taken_for_its_unit(header, unit):
    assert unit_of(header) == unit
