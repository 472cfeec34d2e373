"""One run: takes sources into the ledger, settles consent, and brings the star up to date."""
