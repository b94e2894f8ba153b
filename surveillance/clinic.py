"""The clinic: ten causes that can occur together. Every word and number is model-written and only illustrative."""

from knowledge.core.document import Document, Settings, State, Table, Variable, cause_states, row_key, yes_no_states

SEASONS = ("winter", "spring", "summer", "autumn")

# Name: (probability in a patient who walks in, for each season or all year; description; advice)
CAUSES: dict[str, tuple[tuple[float, ...], str, str]] = {
    "Flu": (
        (0.16, 0.07, 0.03, 0.08),
        "A viral infection that starts suddenly, with fever, a dry cough and aching muscles.",
        "Rest and drink plenty. See a doctor if breathing gets hard, or if you are over 65, pregnant or frail.",
    ),
    "Common cold": (
        (0.26, 0.2, 0.14, 0.22),
        "A mild viral infection of the nose and throat that builds over a day or two.",
        "It passes by itself within two weeks. Antibiotics do not help.",
    ),
    "Hay fever": (
        (0.02, 0.12, 0.1, 0.04),
        "An allergy to pollen that irritates the nose and eyes. Despite its name it brings no fever.",
        "A pharmacist can suggest an antihistamine or a nasal spray.",
    ),
    "Pneumonia": (
        (0.035, 0.025, 0.015, 0.025),
        "An infection of the lungs, with cough, fever and breathlessness.",
        "See a doctor today. It often needs antibiotics.",
    ),
    "Stomach bug": (
        (0.07,),
        "A viral infection of the gut, such as norovirus, with a day or two of vomiting and diarrhoea.",
        "Sip fluids often. Stay at home until two days after the symptoms stop.",
    ),
    "Salmonellosis": (
        (0.006,),
        "Bacterial food poisoning, with diarrhoea, cramps and fever up to three days after the meal.",
        "Drink plenty and ask for a stool test. Note what you ate and where, since others may have eaten it too.",
    ),
    "Migraine": (
        (0.06,),
        "A throbbing headache, often on one side, with nausea and a dislike of light.",
        "Take a painkiller early and rest in a dark room. See a doctor if attacks are frequent.",
    ),
    "Meningitis": (
        (0.0002,),
        "An infection of the linings of the brain. It is rare, and can kill within hours.",
        "Call an ambulance now. Do not wait for a rash.",
    ),
    "Broken arm": (
        (0.04,),
        "A fracture of the arm or wrist, usually after a fall.",
        "Support the arm, keep it still, and go for an X-ray today.",
    ),
    "Bladder infection": (
        (0.06,),
        "A bacterial infection of the bladder that makes passing water painful and frequent.",
        "See a doctor or pharmacist, at once if you have a fever or pain in the back.",
    ),
}
URGENT = ("Meningitis", "Pneumonia", "Broken arm")

# Noisy-OR findings. Name: (question, synonyms, leak, what each cause does alone)
NOISY: dict[str, tuple[str, list[str], float, dict[str, float]]] = {
    "fever": (
        "Do you have a temperature of 38 °C or more?",
        ["high temperature", "feverish", "pyrexia"],
        0.03,
        {
            "Flu": 0.85,
            "Common cold": 0.1,
            "Pneumonia": 0.8,
            "Stomach bug": 0.15,
            "Salmonellosis": 0.75,
            "Meningitis": 0.9,
        },
    ),
    "cough": ("Do you have a cough?", ["coughing"], 0.04, {"Flu": 0.8, "Common cold": 0.5, "Pneumonia": 0.9}),
    "sore throat": ("Is your throat sore?", ["throat pain"], 0.03, {"Flu": 0.45, "Common cold": 0.6}),
    "runny nose": (
        "Is your nose runny or blocked?",
        ["blocked nose", "stuffy nose"],
        0.03,
        {"Flu": 0.3, "Common cold": 0.85, "Hay fever": 0.8},
    ),
    "sneezing": ("Are you sneezing a lot?", ["sneezes"], 0.01, {"Common cold": 0.5, "Hay fever": 0.85}),
    "aching muscles": (
        "Do your muscles ache all over?",
        ["body aches", "myalgia"],
        0.04,
        {"Flu": 0.75, "Pneumonia": 0.3, "Salmonellosis": 0.25},
    ),
    "headache": (
        "Do you have a headache?",
        ["head pain"],
        0.07,
        {"Flu": 0.55, "Common cold": 0.15, "Salmonellosis": 0.35, "Migraine": 0.97, "Meningitis": 0.9},
    ),
    "vomiting": (
        "Have you been sick?",
        ["throwing up", "being sick"],
        0.015,
        {"Stomach bug": 0.75, "Salmonellosis": 0.3, "Migraine": 0.3, "Meningitis": 0.55},
    ),
    "diarrhoea": (
        "Do you have diarrhoea?",
        ["diarrhea", "loose stools"],
        0.02,
        {"Stomach bug": 0.7, "Salmonellosis": 0.95},
    ),
    "stomach cramps": (
        "Do you have cramps or pain in your belly?",
        ["abdominal pain", "belly pain", "stomach ache"],
        0.04,
        {"Stomach bug": 0.4, "Salmonellosis": 0.8, "Bladder infection": 0.35},
    ),
    "blood in stool": ("Is there blood in your stool?", ["bloody stool"], 0.004, {"Salmonellosis": 0.3}),
    "stiff neck": (
        "Is your neck so stiff that you cannot put your chin on your chest?",
        ["neck stiffness"],
        0.002,
        {"Meningitis": 0.8, "Migraine": 0.02},
    ),
    "confusion": (
        "Are you confused, or hard to keep awake?",
        ["confused", "drowsy"],
        0.003,
        {"Meningitis": 0.55, "Pneumonia": 0.1},
    ),
}

# Explained or unexplained findings, as in the paper. Name: (question, synonyms, p1, p2, causes)
EXPLAINED: dict[str, tuple[str, list[str], float, float, list[str]]] = {
    "itchy eyes": ("Are your eyes itchy or watering?", ["watery eyes"], 0.75, 0.015, ["Hay fever"]),
    "breathlessness": ("Are you short of breath?", ["short of breath", "dyspnoea"], 0.7, 0.025, ["Pneumonia"]),
    "chest pain": ("Does your chest hurt when you breathe in?", ["pleuritic pain"], 0.45, 0.02, ["Pneumonia"]),
    "dislike of light": ("Does bright light hurt?", ["photophobia"], 0.75, 0.005, ["Migraine", "Meningitis"]),
    "rash": ("Do you have a rash that does not fade under a glass?", ["spots"], 0.45, 0.003, ["Meningitis"]),
    "arm pain": ("Does it hurt to move or press one arm?", ["sore arm", "painful arm"], 0.98, 0.02, ["Broken arm"]),
    "swollen arm": ("Is that arm swollen, bruised or bent?", ["arm swelling"], 0.85, 0.005, ["Broken arm"]),
    "recent fall": ("Have you had a fall or a blow?", ["fell"], 0.9, 0.04, ["Broken arm"]),
    "painful urination": ("Does it burn when you pass water?", ["dysuria"], 0.85, 0.005, ["Bladder infection"]),
    "frequent urination": ("Do you pass water more often than usual?", [], 0.8, 0.02, ["Bladder infection"]),
}


def clinic() -> Document:
    settings = Settings(
        name="Walk-in clinic",
        description="Ten reasons to visit a clinic, several of which can hold at once: flu and a broken arm, say.",
        subject="patient",
        notice="An illustration, not for clinical use. Its numbers and advice are model-written and not reviewed.",
        credit="Model-written, after the model in Perry and Van Allen (2005).",
        slip=0,
    )
    season = Variable(
        key="season", role="context", question="What time of year is it?", states=[State(key=key) for key in SEASONS]
    )
    causes = [_cause(name, *details) for name, details in CAUSES.items()]
    noisy = [_noisy(name, *details) for name, details in NOISY.items()]
    explained = [_explained(name, *details) for name, details in EXPLAINED.items()]
    return Document(settings=settings, variables=[season, *causes, *noisy, *explained])


def _cause(name: str, priors: tuple[float, ...], description: str, advice: str) -> Variable:
    states, seasonal = cause_states(), len(priors) > 1
    states[0].advice, states[0].urgent = advice, name in URGENT
    table = Table(cells=dict(zip(SEASONS if seasonal else [""], map(str, priors), strict=True)))
    parents = ["season"] if seasonal else []
    return Variable(key=name, role="diagnosis", help=description, states=states, parents=parents, table=table)


def _noisy(name: str, question: str, synonyms: list[str], leak: float, strengths: dict[str, float]) -> Variable:
    table = Table(kind="noisy", background=str(leak))
    table.cells = {row_key(cause, "present"): str(strength) for cause, strength in strengths.items()}
    return _finding(name, question, synonyms, list(strengths), table)


def _explained(name: str, question: str, synonyms: list[str], p1: float, p2: float, causes: list[str]) -> Variable:
    return _finding(name, question, synonyms, causes, Table(kind="explained", explained=str(p1), background=str(p2)))


def _finding(name: str, question: str, synonyms: list[str], causes: list[str], table: Table) -> Variable:
    return Variable(key=name, question=question, synonyms=synonyms, states=yes_no_states(), parents=causes, table=table)
