// The curator's records and budget. Its answers are in the other curator_*.cpp files.

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/curator_state.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

namespace understudy {
namespace {

constexpr std::size_t blockRecords = 512;

std::shared_ptr<std::byte> zeroedBytes(std::size_t size) {
    return {new std::byte[size + 1](), std::default_delete<std::byte[]>()};
}

/// The usual sizes get loops of their own, in which a row is copied by one instruction.
template <class Indices>
void gatherRows(const std::byte* rows, std::size_t rowBytes, Indices indices, std::byte* out) {
    const auto copy = [=](auto bytes) {
        for (std::size_t i = 0; i < indices.size(); ++i)
            std::memcpy(out + i * bytes, rows + std::size_t{indices[i]} * bytes, bytes);
    };
    if (rowBytes == 2)
        copy(std::integral_constant<std::size_t, 2>());
    else if (rowBytes == 4)
        copy(std::integral_constant<std::size_t, 4>());
    else if (rowBytes == 8)
        copy(std::integral_constant<std::size_t, 8>());
    else
        copy(rowBytes);
}

} // namespace

NoiseGrid NoiseGrid::choose(double multiplier, int bits, int power) {
    const auto sigmaAt = [&](int b) { return std::ldexp(multiplier, b * power); };
    while (bits > 0 && sigmaAt(bits) > 0x1p52)
        --bits;
    return {std::int64_t{1} << bits, discrete(sigmaAt(bits))};
}

NoiseGrid NoiseGrid::forCounts(double noise, std::int64_t parts) {
    constexpr int countBits = 20;
    const int partBits = std::countr_zero(static_cast<std::uint64_t>(parts));
    NoiseGrid grid = choose(noise * static_cast<double>(parts), countBits - partBits);
    grid.unit *= parts;
    return grid;
}

std::int64_t NoiseGrid::discrete(double sigma) {
    expect(sigma > 0 && sigma < 0x1p55, "an allowance that is not vanishingly small");
    // Continuous noise of σ, then a random rounding by a discrete Gaussian of s, is a discrete
    // Gaussian of √(σ² + s²) up to a factor of 1 ± exp(−2π²s²) or so (Peikert, CRYPTO 2010). With
    // σ ≥ 1000 and one unit more, s² > 2000, so the continuous accounting holds as it stands.
    return static_cast<std::int64_t>(std::ceil(std::max(sigma, 1000.0) * (1 + 1e-12))) + 1;
}

Clearance Clearance::forPractice(Plan plan, std::optional<std::uint64_t> seed, Tap tap) {
    Clearance clearance(std::move(plan));
    clearance.m_practice = true;
    clearance.m_seed = seed;
    clearance.m_tap = std::move(tap);
    return clearance;
}

Clearance::Clearance(Clearance&& other) noexcept
    : m_plan(std::move(other.m_plan)),
      m_valid(std::exchange(other.m_valid, false)),
      m_practice(other.m_practice),
      m_seed(other.m_seed),
      m_tap(std::move(other.m_tap)),
      m_meter(std::move(other.m_meter)),
      m_poolMeter(std::move(other.m_poolMeter)),
      m_resumed(other.m_resumed) {}

Allowance::Allowance(Allowance&& other) noexcept {
    *this = std::move(other);
}

Allowance& Allowance::operator=(Allowance&& other) noexcept {
    m_curator = other.m_curator;
    m_clearance = other.m_clearance;
    m_step = other.m_step;
    m_share = std::exchange(other.m_share, 0);
    m_delta = std::exchange(other.m_delta, 0);
    return *this;
}

Allowance Allowance::take(double fraction) {
    expect(fraction >= 0 && fraction <= 1 + 1e-9, "a fraction from 0 to 1");
    fraction = std::min(fraction, 1.0);
    Allowance part;
    part.m_curator = m_curator;
    part.m_clearance = m_clearance;
    part.m_step = m_step;
    part.m_share = m_share * fraction;
    part.m_delta = m_delta * fraction;
    m_share -= part.m_share;
    m_delta -= part.m_delta;
    return part;
}

std::vector<Allowance> Allowance::split(std::size_t parts) {
    std::vector<Allowance> result;
    for (std::size_t left = parts; left > 0; --left)
        result.push_back(take(1 / static_cast<double>(left)));
    return result;
}

void Allowance::merge(Allowance other) {
    if (other.empty())
        return;
    if (m_curator == nullptr) {
        *this = std::move(other);
        return;
    }
    expect(m_curator == other.m_curator && m_clearance == other.m_clearance, "parts of one plan");
    m_share += other.m_share;
    m_delta += other.m_delta;
}

void Allowance::limitDelta(double most) {
    expect(most > 0, "a positive δ");
    m_delta = std::min(m_delta, most);
}

double Allowance::countNoise() const {
    return empty() ? std::numeric_limits<double>::infinity()
                   : m_curator->plan().countNoise(m_share);
}

const void* Block::rowsOf(const detail::RecordStore& store) const {
    expect(store.owner == m_curator, "private values from this run");
    const auto* rows = static_cast<const std::byte*>(store.bytes.get());
    if (m_chosen == nullptr && !store.codes)
        return rows + m_first * store.rowBytes;
    for (const auto& [source, copy] : m_gathered) {
        if (source == rows)
            return copy.get();
    }
    std::byte* out =
        m_gathered
            .emplace_back(rows,
                          std::make_unique_for_overwrite<std::byte[]>(m_size * store.rowBytes))
            .second.get();
    if (m_chosen == nullptr) {
        store.codes->visit([&](auto codes) {
            gatherRows(rows, store.rowBytes, codes.subspan(m_first, m_size), out);
        });
        return out;
    }
    for (std::size_t i = 0; i < m_size; ++i) {
        const std::size_t row = store.codes ? (*store.codes)[m_chosen[i]] : m_chosen[i];
        std::copy_n(rows + row * store.rowBytes, store.rowBytes, out + i * store.rowBytes);
    }
    return out;
}

Curator::State::State(const Curator* curator, std::shared_ptr<const Dataset> records,
                      Clearance& clearance, Progress stop)
    : owner(curator),
      data(std::move(records)),
      outline(data->outline()),
      progress(std::move(stop)),
      noise(clearance.m_seed),
      random(noise.stream().word()),
      practice(clearance.m_practice),
      seeded(clearance.m_seed.has_value()),
      plan(clearance.plan()),
      tables(data->linked) {
    adopt(clearance);
    if (plan.unit().isPerson() && !plan.unit().hasOpenLimit())
        boundPeople(plan.unit().maxRows);
}

void Curator::State::requireRowLimit() const {
    expect(!plan.unit().hasOpenLimit(), "a limit on each person's rows");
}

void Curator::State::adopt(Clearance& clearance) {
    expect(std::exchange(clearance.m_valid, false), "a clearance that was not used before");
    const Plan next =
        choseRowLimit ? clearance.plan().withRowLimit(plan.unit().maxRows) : clearance.plan();
    expect(clearance.m_practice == practice && next.unit() == plan.unit(),
           "a clearance of the same kind");
    expect(!joint, "one plan for all sites");
    if (countsAside)
        turnToOthers();
    plan = next;
    poolMeter = clearance.m_poolMeter;
    tap = clearance.m_tap;
    meter = clearance.m_meter;
    ++clearances;
    const auto isThreshold = [](const PlanStep& s) { return s.kind == PlanStep::Kind::Threshold; };
    const auto thresholds = std::count_if(plan.steps().begin(), plan.steps().end(), isThreshold);
    steps.clear();
    for (const PlanStep& step : plan.steps()) {
        const bool open = step.kind != PlanStep::Kind::Sampled &&
                          step.kind != PlanStep::Kind::Aside && !clearance.m_resumed;
        steps.push_back({.unclaimed = open ? step.share : 0,
                         .delta = isThreshold(step) ? plan.thresholdDelta() / thresholds : 0});
    }
}

void Curator::State::check(const Allowance& allowance) const {
    expect(!allowance.empty() && allowance.m_curator == owner &&
               allowance.m_clearance == clearances,
           "a step within the plan");
}

Curator::State::Payment Curator::State::pay(Allowance allowance) {
    check(allowance);
    steps[allowance.m_step].spent += allowance.m_share;
    double pooled = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const bool isAside = plan.steps()[index].kind == PlanStep::Kind::Aside;
        pooled += steps[index].stage || isAside != countsAside ? 0 : steps[index].spent;
    }
    expect(pooled <= 1 + 1e-9 && (joint || !poolMeter), "a step within the plan");
    unreleasedShare += allowance.m_share;
    return {plan.steps()[allowance.m_step].name, allowance.m_share, allowance.countNoise()};
}

std::size_t Curator::State::stepIndex(const QString& name) const {
    const auto named = [&](const PlanStep& step) { return step.name == name; };
    return std::find_if(plan.steps().begin(), plan.steps().end(), named) - plan.steps().begin();
}

Curator::State::SampledStage& Curator::State::takeRound(const QString& name) {
    requireRowLimit();
    expect(!weighsRows, "whole rows for a sampled step");
    const std::size_t index = stepIndex(name);
    expect(index < steps.size() && steps[index].stage && steps[index].stage->roundsLeft > 0,
           "a step within the plan");
    SampledStage& stage = *steps[index].stage;
    if (meter)
        meter(stage.rate, stage.rounds, stage.taken + 1);
    ++stage.taken;
    --stage.roundsLeft;
    return stage;
}

std::vector<std::uint64_t> Curator::State::unitTickets() {
    requireRowLimit();
    const SecretHash hash(noise);
    const TextColumn* person =
        plan.unit().isPerson() ? &data->columns[outline.column(plan.unit().personColumn)] : nullptr;
    const auto contentOf = [&](std::size_t record) {
        std::uint64_t content = 0;
        const auto add = [&](auto values) {
            content =
                hash({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, content);
        };
        for (const TextColumn& column : data->columns)
            content = hash(column.cell(record), content);
        if (!data->pixels.empty())
            add(data->pixels.row(record));
        if (!data->pictures.empty())
            add(std::span(data->pictures[record].pixels));
        if (!data->features.empty())
            add(data->features.row(record));
        return content;
    };
    std::vector<std::uint64_t> tickets(unitCount());
    parallelRuns(tickets.size(), blockRecords, [&](std::size_t begin, std::size_t end, int) {
        progress.checkpoint();
        for (std::size_t unit = begin; unit < end; ++unit)
            tickets[unit] = person != nullptr ? hash(person->cell(starts[unit])) : contentOf(unit);
    });
    // Equal records are told apart by their number among equals, so their draws are independent.
    const SecretHash second(noise);
    std::unordered_map<std::uint64_t, std::uint32_t> equals(tickets.size());
    for (std::uint64_t& ticket : tickets) {
        const std::uint32_t number = equals[ticket]++;
        ticket = second({reinterpret_cast<const char*>(&number), sizeof number}, ticket);
    }
    return tickets;
}

void Curator::State::forEachBlock(
    std::size_t grain, const std::function<void(const Block&, std::size_t, int)>& task) const {
    requireRowLimit();
    parallelRuns(data->size, grain, [&](std::size_t begin, std::size_t end, int thread) {
        progress.checkpoint();
        task(Block(owner, begin, end - begin), begin, thread);
    });
}

std::vector<double> Curator::State::Exact::inRealUnits() const {
    std::vector<double> reals;
    reals.reserve(totals.size());
    for (const Segment& segment : segments) {
        for (const std::int64_t total : std::span(totals).subspan(reals.size(), segment.size))
            reals.push_back(static_cast<double>(total) / segment.unit);
    }
    return reals;
}

std::vector<double> Curator::State::addNoise(Exact& answer, double scale) {
    const auto sigmaOf = [&](const Segment& segment) {
        return scale == 1 ? segment.sigma
                          : NoiseGrid::discrete(scale * static_cast<double>(segment.sigma));
    };
    const int sensitivity =
        answer.kind == Release::Kind::SampledSum ? 1 : std::max(1, plan.unit().maxRows);
    const Segment& front = answer.segments.front();
    Release seen{answer.kind, answer.step, sensitivity * answer.share,
                 static_cast<double>(sigmaOf(front)) / front.unit};
    if (tap)
        seen.exact = answer.inRealUnits();
    std::span<std::int64_t> rest = answer.totals;
    for (const Segment& segment : answer.segments) {
        noise.addGaussian(rest.first(segment.size), sigmaOf(segment));
        rest = rest.subspan(segment.size);
    }
    seen.noisy = answer.inRealUnits();
    if (tap)
        tap(seen);
    expect(seen.noisy.size() == answer.totals.size(), "a tap that keeps the answer's size");
    return std::move(seen.noisy);
}

std::vector<std::vector<double>> Curator::State::releaseAll(std::vector<Exact> answers) {
    if (joint)
        sumOverSites(answers);
    std::vector<std::vector<double>> noisy;
    noisy.reserve(answers.size());
    for (Exact& answer : answers)
        noisy.push_back(joint ? answer.inRealUnits() : addNoise(answer, 1));
    return noisy;
}

std::vector<double> Curator::State::release(Release::Kind kind, const QString& step,
                                            std::vector<std::int64_t> totals,
                                            const std::vector<Segment>& segments, double share) {
    std::vector<Exact> one;
    one.push_back({kind, step, std::move(totals), segments, share});
    return std::move(releaseAll(std::move(one)).front());
}

std::vector<double> Curator::State::release(Release::Kind kind, const QString& step,
                                            std::vector<std::int64_t> totals, NoiseGrid grid) {
    const Segment all{totals.size(), static_cast<double>(grid.unit), grid.sigma};
    return release(kind, step, std::move(totals), std::vector{all});
}

Curator::Curator(std::shared_ptr<const Dataset> data, Clearance clearance, Progress progress)
    : m_state(std::make_unique<State>(this, std::move(data), clearance, std::move(progress))) {}

Curator::~Curator() = default;

const Outline& Curator::outline() const {
    return m_state->outline;
}

const Plan& Curator::plan() const {
    return m_state->plan;
}

void Curator::checkpoint() const {
    m_state->progress.checkpoint();
}

Random& Curator::random() {
    return m_state->random;
}

Allowance Curator::claim(const QString& step) {
    Allowance allowance;
    const std::size_t index = m_state->stepIndex(step);
    if (index < m_state->steps.size()) {
        allowance.m_curator = this;
        allowance.m_clearance = m_state->clearances;
        allowance.m_step = index;
        allowance.m_share = std::exchange(m_state->steps[index].unclaimed, 0);
        allowance.m_delta = std::exchange(m_state->steps[index].delta, 0);
    }
    return allowance;
}

void Curator::giveBack(Allowance unspent) {
    if (unspent.empty())
        return;
    m_state->check(unspent);
    double open = 0;
    for (const State::StepState& step : m_state->steps)
        open += step.unclaimed;
    for (State::StepState& step : m_state->steps) {
        if (step.unclaimed > 0)
            step.unclaimed += unspent.share() * step.unclaimed / open;
    }
}

std::vector<double> Curator::spent() const {
    std::vector<double> shares;
    for (const State::StepState& step : m_state->steps)
        shares.push_back(step.spent);
    return shares;
}

void Curator::renew(Clearance clearance) {
    m_state->adopt(clearance);
}

void Curator::setAside(int oneIn) {
    expect(m_state->included.empty(), "one draw of the units that are set aside");
    const PerRecord<int> parts = drawParts(oneIn);
    const Block all(this, 0, m_state->data->size);
    std::ranges::transform(all[parts].values(), std::back_inserter(m_state->included),
                           [](int part) { return part != 0 ? 1 : 0; });
    m_state->hasAside = true;
    m_state->forgetCounts();
}

Allowance Curator::claimAside(const QString& step) {
    const std::size_t index = m_state->stepIndex(step);
    expect(m_state->hasAside && !m_state->countsAside && index < plan().steps().size() &&
               plan().steps()[index].kind == PlanStep::Kind::Aside,
           "a step for the units that were set aside");
    m_state->turnToOthers();
    m_state->steps[index].unclaimed = 1;
    return claim(step);
}

void Curator::State::turnToOthers() {
    countsAside = !countsAside;
    for (char& counts : included)
        counts = counts != 0 ? 0 : 1;
    // Earlier allowances, and sampled steps that have begun, become void.
    ++clearances;
    for (StepState& step : steps) {
        step.unclaimed = 0;
        if (step.stage)
            step.stage->roundsLeft = 0;
    }
    forgetCounts();
}

void Curator::State::forgetCounts() {
    marginals.clear();
    textWeights.clear();
}

detail::RecordStore Curator::deriveBytes(std::size_t rowBytes,
                                         const std::function<void(const Block&, void*)>& f) {
    const auto bytes = zeroedBytes(m_state->data->size * rowBytes);
    m_state->forEachBlock(blockRecords, [&](const Block& block, std::size_t first, int) {
        f(block, bytes.get() + first * rowBytes);
    });
    return {this, bytes, rowBytes};
}

detail::RecordStore
Curator::deriveBytesByPerson(std::size_t rowBytes,
                             const std::function<void(const Block&, void*)>& f) {
    const State& state = *m_state;
    expect(plan().unit().isPerson(), "a person as the unit");
    state.requireRowLimit();
    const auto bytes = zeroedBytes(state.data->size * rowBytes);
    parallelRuns(state.runs.size() - 1, blockRecords, [&](std::size_t begin, std::size_t end, int) {
        state.progress.checkpoint();
        std::vector<std::byte> own;
        for (std::size_t run = begin; run < end; ++run) {
            const std::size_t* records = &state.ordered[state.runs[run]];
            const std::size_t size = state.runs[run + 1] - state.runs[run];
            own.assign(size * rowBytes, {});
            f(Block(this, 0, size, records), own.data());
            for (std::size_t i = 0; i < size; ++i)
                std::copy_n(&own[i * rowBytes], rowBytes, bytes.get() + records[i] * rowBytes);
        }
    });
    return {this, bytes, rowBytes};
}

detail::RecordStore
Curator::deriveBytesFromText(std::size_t column, std::size_t rowBytes,
                             const std::function<void(std::string_view, void*)>& f) {
    expect(column < m_state->data->columns.size(), "a column of the data");
    m_state->requireRowLimit();
    const TextColumn& text = m_state->data->columns[column];
    const auto byText = zeroedBytes(text.distinct() * rowBytes);
    parallelRuns(text.distinct(), blockRecords, [&](std::size_t begin, std::size_t end, int) {
        m_state->progress.checkpoint();
        for (std::size_t code = begin; code < end; ++code)
            f(text.text(code), byText.get() + code * rowBytes);
    });
    return {this, byText, rowBytes, {m_state->data, &text.codes}, text.distinct()};
}

detail::RecordStore
Curator::mapBytes(const detail::RecordStore& from, std::size_t rowBytes,
                  const std::function<void(const void*, void*, std::size_t)>& f) {
    expect(from.owner == this, "private values from this run");
    const std::size_t rows = from.codes ? from.texts : m_state->data->size;
    const auto bytes = zeroedBytes(rows * rowBytes);
    parallelRuns(rows, 8 * blockRecords, [&](std::size_t begin, std::size_t end, int) {
        m_state->progress.checkpoint();
        f(static_cast<const std::byte*>(from.bytes.get()) + begin * from.rowBytes,
          bytes.get() + begin * rowBytes, end - begin);
    });
    return {this, bytes, rowBytes, from.codes, from.texts};
}

PerRecord<std::uint8_t> Curator::pixels(ImageShape shape) {
    const Dataset& data = *m_state->data;
    expect(data.kind == DataKind::Images, "images");
    m_state->requireRowLimit();
    if (data.shape == shape)
        return handle<std::uint8_t>({this, {m_state->data, data.pixels.data()}, shape.values()});
    return derive<std::uint8_t>(shape.values(), [&](const Block& block, Rows<std::uint8_t> out) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            const std::size_t record = block.m_first + i;
            if (data.shape) {
                const auto row = data.pixels.row(record);
                fitPicture({*data.shape, {row.begin(), row.end()}}, shape, out.row(i));
            } else {
                fitPicture(data.pictures[record], shape, out.row(i));
            }
        }
    });
}

PerRecord<ImageShape> Curator::imageShapes() {
    const Dataset& data = *m_state->data;
    expect(data.kind == DataKind::Images, "images");
    return derive<ImageShape>(1, [&](const Block& block, Rows<ImageShape> out) {
        for (std::size_t i = 0; i < block.size(); ++i)
            out(i) = data.shape ? *data.shape : data.pictures[block.m_first + i].shape;
    });
}

PerRecord<float> Curator::features() {
    const Matrix& features = m_state->data->features;
    expect(m_state->data->kind == DataKind::Vectors, "vectors");
    return derive<float>(m_state->outline.dimension, [&](const Block& block, Rows<float> out) {
        const float* values = features.row(block.m_first).data();
        for (std::size_t i = 0; i < out.values().size(); ++i)
            out.values()[i] = std::isfinite(values[i]) ? values[i] : 0;
    });
}

PerRecord<int> Curator::drawParts(int parts) {
    expect(parts >= 1, "at least one part");
    const Dataset& data = *m_state->data;
    const Unit& unit = plan().unit();
    const TextColumn* person =
        unit.isPerson() ? &data.columns[outline().column(unit.personColumn)] : nullptr;
    const SecretHash hash(m_state->noise);
    return derive<int>(1, [&](const Block& block, Rows<int> out) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            const std::size_t record = block.m_first + i;
            const std::uint64_t draw =
                person != nullptr ? hash(person->cell(record)) : hash({}, record);
            out(i) = static_cast<int>(draw % static_cast<std::uint64_t>(parts));
        }
    });
}

} // namespace understudy
