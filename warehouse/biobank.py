"""Pick lists: the way back from a query to the tubes in the freezer."""

from collections.abc import Collection

from warehouse import audit, queries
from warehouse.database import Database
from warehouse.errors import InputError, suggestion
from warehouse.queries import Rows

PICK_LIST = """
SELECT m.original_barcode, s.barcode, s.patient_num, s.level, s.material, s.sample_material,
       s.preservation, s.amount, s.unit, s.availability
FROM patient_specimen s JOIN identity.specimen_mapping m USING (specimen_num)
WHERE s.patient_num = ANY (%(patients)s)
  AND (s.available OR %(everything)s)
  AND (%(barcodes)s::text[] IS NULL OR s.barcode = ANY (%(barcodes)s))
  AND (cardinality(%(materials)s::text[]) = 0
       OR ARRAY[lower(s.material), lower(s.sample_material)] && %(materials)s::text[])
ORDER BY m.original_barcode
"""


def pick_list(database: Database, query: str, materials: Collection[str], everything: bool) -> Rows:
    database.steward_login()
    # The query may be anyone's, so it runs with a researcher's rights.
    with database.researcher() as session:
        result = queries.run(session, query)
        known = session.column(
            "SELECT DISTINCT lower(material) FROM specimen WHERE material IS NOT NULL"
        )
    for material in materials:
        if material.lower() not in known:
            raise InputError(f"No specimen is of '{material}'.{suggestion(material, known)}")
    barcodes = (
        [str(row["barcode"]) for row in result.records()] if "barcode" in result.columns else None
    )
    arguments = {
        "patients": queries.patients_of(result),
        "barcodes": barcodes,
        "materials": [material.lower() for material in materials],
        "everything": everything,
    }
    with database.steward() as session:
        picked = queries.fetch(session, PICK_LIST, arguments)
        audit.record(session, "pick list", query, len(picked))
    return picked
