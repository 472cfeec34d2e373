"""The distances as their definitions read: dictionaries and loops, one pair at a time."""

import math
import statistics
from collections import Counter, defaultdict
from itertools import combinations


def value_range(values, robust):
    """The ends of a continuous attribute's range."""
    if not robust or len(set(values)) == 1:
        return min(values), max(values)
    first, _, third = statistics.quantiles(values, method="inclusive")
    if first == third:
        first, _, third = statistics.quantiles(set(values), method="inclusive")
    reach = 3 * (third - first)
    low, high = max(min(values), first - reach), min(max(values), third + reach)
    stretched = max(values) - min(values) > 5 * (high - low)
    return (low, high) if stretched else (min(values), max(values))


class Attribute:
    """One attribute's term. None is an unknown value, or no label."""

    def __init__(self, values, labels, continuous, ranges="robust", unknown="charged"):
        self.continuous = continuous
        self.classes = sorted({label for label in labels if label is not None})
        known = [value for value in values if value is not None]
        if continuous:
            self.least, self.most = min(known, default=0), max(known, default=0)
            self.low, self.high = value_range(known or [0], ranges == "robust")
            self.span = self.high - self.low or 1
            self.intervals = max(5, len(self.classes))
            self.width = self.span / self.intervals
        self.counts = defaultdict(Counter)
        for value, label in zip(values, labels, strict=True):
            if label is not None:
                self.counts[self.bin(value)][label] += 1
        self.unknown = self.shares(None)
        self.gap_cost = 0
        if unknown == "charged" and known:
            by_class = list(zip(*map(self.profile, known), strict=True))
            self.gap_cost = sum(map(statistics.pvariance, by_class))
            if not self.counts[None]:
                self.unknown = list(map(statistics.fmean, by_class))

    def fenced(self, value):
        if self.low > self.least:
            value = max(value, self.low)
        return min(value, self.high) if self.high < self.most else value

    def bin(self, value):
        if value is None or not self.continuous:
            return value
        return min(math.floor((self.fenced(value) - self.low) / self.width) + 1, self.intervals)

    def shares(self, key):
        counts = self.counts[key]
        return [counts[label] / (counts.total() or 1) for label in self.classes]

    def profile(self, value):
        if value is None:
            return self.unknown
        if not self.continuous:
            return self.shares(value)
        value = self.fenced(value)
        interval = math.floor((value - self.low) / self.width + 0.5)
        part = (value - (self.low + self.width * (interval - 0.5))) / self.width
        pairs = zip(self.shares(interval), self.shares(interval + 1), strict=True)
        return [(1 - part) * below + part * above for below, above in pairs]

    def term(self, x, y):
        if self.classes:
            gaps = (x is None) + (y is None)
            return math.dist(self.profile(x), self.profile(y)) ** 2 + gaps * self.gap_cost
        if x is None or y is None:
            return 1
        return min(1, abs(x - y) / self.span) ** 2 if self.continuous else float(x != y)


def ancestors(code, edges):
    """The fewest links from a code to itself and to each ancestor."""
    links, queue = {code: 0}, [code]
    for node in queue:
        for child, parent in edges:
            if child == node and parent not in links:
                links[parent] = links[node] + 1
                queue.append(parent)
    return links


class CaseBase:
    """Patients are dictionaries: the rows of a Polars frame."""

    def __init__(self, frame, label=None, concepts=None, negated=None, hierarchy=None, **options):
        self.measure, self.weights = options.pop("semantic", "cosine"), options.pop("weights", {})
        self.patients = frame.to_dicts()
        labels = [patient.get(label) for patient in self.patients]
        self.attributes = {
            column.name: Attribute(column.to_list(), labels, column.dtype.is_numeric(), **options)
            for column in frame
            if column.name not in (label, concepts, negated)
        }
        self.polarities = [name for name in (concepts, negated) if name]
        self.edges = [] if hierarchy is None else hierarchy.select("child", "parent").rows()
        self.frequency = Counter(node for patient in self.patients for node in self.reach(patient))

    def reach(self, patient):
        weights = Counter()
        for polarity in self.polarities:
            for code in set(patient[polarity] or []) - {None}:
                for node, links in ancestors(code, self.edges).items():
                    weights[polarity, node] += 0.5 * 0.25 ** (links - 1) if links else 1
        return weights

    def rarity(self, node):
        return math.log((len(self.patients) + 1) / (self.frequency[node] + 0.5))

    def vector(self, patient):
        return {node: w * self.rarity(node) ** 0.75 for node, w in self.reach(patient).items()}

    def concepts(self, patient):
        return {(sign, code) for sign in self.polarities for code in patient[sign] or [] if code}

    def match(self, one, other):
        up, down = ancestors(one[1], self.edges), ancestors(other[1], self.edges)
        common = up.keys() & down.keys() if one[0] == other[0] else ()
        if self.measure == "path":
            return max((1 / (1 + up[node] + down[node]) for node in common), default=0)
        best = max((self.rarity((one[0], node)) for node in common), default=0)
        return 2 * best / (self.rarity(one) + self.rarity(other))

    def semantic(self, one, other):
        if not self.frequency:
            return 0
        x, y = self.vector(one), self.vector(other)
        if not x or not y:
            return 1
        if self.measure != "cosine":
            x, y = self.concepts(one), self.concepts(other)
            return 1 - statistics.fmean(
                statistics.fmean(max(self.match(a, b) for b in theirs) for a in ours)
                for ours, theirs in [(x, y), (y, x)]
            )
        product = sum(x[node] * y[node] for node in x if node in y)
        return 1 - product / (math.hypot(*x.values()) * math.hypot(*y.values()))

    def ivdm(self, one, other):
        terms = (
            self.weights.get(name, 1) * rule.term(one[name], other[name])
            for name, rule in self.attributes.items()
        )
        return math.sqrt(sum(terms))

    def scale(self, distance):
        """The mean of a distance over all pairs, or 1 if it never differs from 0."""
        distances = [distance(*pair) for pair in combinations(self.patients, 2)]
        mean = statistics.fmean(distances or [0])
        return mean if mean > 1e-12 else 1

    def distances(self, queries, lam):
        """The mixed, attribute and semantic distances, each queries x patients."""
        if not self.frequency:
            lam = 0
        elif not self.attributes:
            lam = 1
        ivdm_scale, semantic_scale = self.scale(self.ivdm), self.scale(self.semantic)
        queries = queries.to_dicts()
        ivdm = [[self.ivdm(query, other) for other in self.patients] for query in queries]
        semantic = [[self.semantic(query, other) for other in self.patients] for query in queries]
        mixed = [
            [
                lam * s / semantic_scale + (1 - lam) * a / ivdm_scale
                for a, s in zip(*both, strict=True)
            ]
            for both in zip(ivdm, semantic, strict=True)
        ]
        return mixed, ivdm, semantic
