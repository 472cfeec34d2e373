"""The wording of the synthetic reports.

A report is a list of lines, and a line is a list of ways to say the same thing. One way is drawn
for each report, and its {names} are filled in. A line with an unknown value in it is left out.
"""

Wording = list[list[str]]

_PATIENT = [
    "Patient: {family_name}, {given_name}   MRN: {mrn}",
    "Name: {given_name} {family_name}   Record no. {mrn}",
    "{family_name}, {given_name} (MRN {mrn})",
]
_PATHOLOGY = ["SURGICAL PATHOLOGY REPORT", "DEPARTMENT OF PATHOLOGY", "HISTOPATHOLOGY REPORT"]
_SIGNATURE = [
    "Electronically signed. Synthetic report of an invented patient.",
    "Verified by the duty consultant. This report is synthetic.",
]
_MARGINS = [
    "Margins: uninvolved; the closest is {margin} mm from the carcinoma.",
    "The nearest inked margin is clear by {margin} mm.",
    "Distance to closest margin: {margin} mm.",
]
_NODES = [
    "Lymph nodes: {nodes_positive} of {nodes_examined} positive.",
    "Lymph nodes involved: {nodes_positive}/{nodes_examined}.",
    "Lymph nodes examined: {nodes_examined}. Lymph nodes positive: {nodes_positive}.",
]
_TNM = [
    "Pathologic staging (AJCC 8th edition): p{t} p{n} {m}",
    "TNM: p{t}{n}{m}",
    "pTNM classification: p{t}, p{n}, {m}",
    "Primary tumor (pT): p{t}\nRegional lymph nodes (pN): p{n}\nDistant metastasis: {m}",
]
_STAGE = ["Stage group: {stage}", "AJCC stage {stage}.", "Overall: Stage {stage}."]

BREAST_RESECTION: Wording = [
    _PATHOLOGY,
    _PATIENT,
    [
        "GROSS: {side} breast resection, {length} x {width} x {depth} cm, inked and sliced.",
        "Specimen: {side} breast tissue measuring {length} x {width} x {depth} cm.",
        "Received in formalin is a {side} breast specimen of {length} x {width} x {depth} cm.",
    ],
    [
        "DIAGNOSIS: {histology}, Nottingham grade {grade}.",
        "FINAL DIAGNOSIS: {histology}. Histologic grade: {grade} of 3.",
    ],
    [
        "Tumor size: {size_cm} cm.",
        "Tumour size: {size_mm} mm.",
        "The invasive carcinoma measures {size_mm} mm in greatest dimension.",
        "Size of invasive tumor: {size_cm} x {lesser_cm} cm.",
    ],
    ["Skin: {skin}."],
    _MARGINS,
    _NODES,
    _TNM,
    _STAGE,
    _SIGNATURE,
]

BREAST_BIOPSY: Wording = [
    _PATHOLOGY,
    _PATIENT,
    [
        "GROSS: {cores} cores of fibrofatty tissue from the {side} breast, each {core} mm long.",
        "Specimen: needle biopsy of the {side} breast, {cores} cores up to {core} mm in length.",
    ],
    ["DIAGNOSIS: {histology}, provisional grade {grade}."],
    [
        "Receptor studies have been requested and will be reported separately.",
        "The extent of the lesion cannot be judged from needle cores alone.",
    ],
    ["Correlation with the imaging findings is advised."],
    _SIGNATURE,
]

PROSTATECTOMY: Wording = [
    _PATHOLOGY,
    _PATIENT,
    [
        "GROSS: radical prostatectomy, {weight} g, {length} x {width} x {depth} cm.",
        "Specimen: prostate and seminal vesicles; gland {length} x {width} x {depth} cm.",
    ],
    [
        "DIAGNOSIS: {histology}, Gleason score {gleason}={gleason_sum}, grade group {grade_group}.",
        "FINAL DIAGNOSIS: {histology} of the prostate, Gleason {gleason} (ISUP {grade_group}).",
    ],
    [
        "Tumor size: {size_cm} cm (dominant nodule).",
        "The tumour measures {size_mm} mm in greatest dimension.",
    ],
    ["{extension}"],
    _MARGINS,
    _NODES,
    _TNM,
    _STAGE,
    _SIGNATURE,
]

PROSTATE_BIOPSY: Wording = [
    _PATHOLOGY,
    _PATIENT,
    [
        "GROSS: 12 needle cores of prostate in separate pots, each up to {core} mm long.",
        "Specimen: systematic prostate biopsy, 12 cores, the longest {core} mm in length.",
    ],
    ["DIAGNOSIS: {histology}, Gleason score {gleason}={gleason_sum}, grade group {grade_group}."],
    ["Carcinoma is seen in {cores} of the 12 cores.", "Cores involved: {cores} of 12."],
    ["The remaining tissue shows benign glands with patchy chronic inflammation."],
    _SIGNATURE,
]

BACKGROUNDS = [
    "There is nodular BPH.",
    "Patchy changes of prostatitis are present.",
    "No pelvic lymphadenopathy.",
    "The bladder wall is trabeculated.",
    "No suspicious bone lesion.",
]
PROSTATE_MRI: Wording = [
    ["MRI OF THE PROSTATE", "MULTIPARAMETRIC PROSTATE MRI", "RADIOLOGY REPORT: PROSTATE MRI"],
    _PATIENT,
    ["Indication: PSA {marker} ng/mL.", "History: prostate cancer is suspected; PSA {marker}."],
    [
        "Technique: T2-weighted, diffusion and contrast series at 3T, read by PI-RADS version 2.1.",
        "Protocol: axial T1 and T2-weighted images, DWI and DCE, according to PI-RADS v2.1.",
    ],
    [
        "FINDINGS: The gland measures {length} x {width} x {depth} cm, a volume of {volume} mL.",
        "FINDINGS: Prostate dimensions are {length} x {width} x {depth} cm ({volume} cc).",
    ],
    [
        "In the {side} {zone} zone at the {level} there is {appearance}, measuring {lesion_mm} mm.",
        "The {side} {zone} zone shows {appearance} at the {level}. It measures {lesion_mm} mm.",
        "Lesion 1: {lesion_mm} mm, {side} {level}, {zone} zone. It is {appearance}.",
    ],
    ["{spread}"],
    BACKGROUNDS,
    [
        "IMPRESSION: PI-RADS {pirads}.",
        "CONCLUSION: Overall PI-RADS category {pirads}.",
        "IMPRESSION: PIRADS score: {pirads}/5.",
        "Assessment (PI-RADS v2.1): {pirads}.",
    ],
    _SIGNATURE,
]

HISTOLOGY = {
    "8140/3": "Acinar adenocarcinoma",
    "8211/3": "Invasive tubular carcinoma",
    "8480/3": "Mucinous adenocarcinoma",
    "8500/3": "Invasive ductal carcinoma",
    "8507/3": "Invasive micropapillary carcinoma",
    "8520/3": "Invasive lobular carcinoma",
    "8522/3": "Invasive ductal and lobular carcinoma",
    "8575/3": "Metaplastic carcinoma",
}
PROSTATE_EXTENSION = {
    "T2": "No extraprostatic extension. The seminal vesicles are free of tumor.",
    "T3a": "Extraprostatic extension is present. The seminal vesicles are free of tumor.",
    "T3b": "Extraprostatic extension and seminal vesicle invasion are present.",
    "T4": "The carcinoma extends beyond the gland into the levator muscle.",
}
ZONES = {"peripheral": 70, "transition": 30}
LEVELS = ["base", "mid gland", "apex"]
# Two descriptions for each PI-RADS category from 2 to 5.
APPEARANCES = [
    "a wedge-shaped band of mildly low signal without restricted diffusion",
    "faint linear signal change with no early enhancement",
    "an ill-defined area of moderately low signal with mild diffusion restriction",
    "a heterogeneous focus with obscured margins and slightly reduced ADC",
    "a small circumscribed dark focus with marked diffusion restriction",
    "a focal lesion with clearly reduced ADC and early enhancement",
    "a large homogeneous dark mass with marked diffusion restriction",
    "an extensive lesion with very low ADC that bulges the capsule",
]
