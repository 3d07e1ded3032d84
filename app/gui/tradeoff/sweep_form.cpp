#include "app/gui/tradeoff/sweep_form.h"

#include "app/gui/evaluate/evaluate_page.h"
#include "core/methods/registry.h"
#include "core/workflow/sources/test_share.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace understudy {

std::shared_ptr<Sweep> SweepOrder::plan(const Progress& progress) const {
    SweepRequest adapted = request;
    Source data = source;
    if (earlier) {
        data = rehearsalSource(*earlier, progress);
        adapted.base = rehearsalRequest(request.base, data);
    } else if (!practiceSet.isEmpty()) {
        data = openSource(practiceLocation(practiceSet));
        const PracticeSet set = practiceSetOf(data).value_or(PracticeSet());
        adapted.base = {.budget = request.base.budget,
                        .schema = set.schema,
                        .label = set.label,
                        .testShare = request.base.testShare,
                        .order = set.order};
        if (!set.person.isEmpty())
            adapted.base.unit = {set.person, Unit::openLimit};
    }
    return std::make_shared<Sweep>(data, adapted);
}

SweepForm::SweepForm(Session& session)
    : m_session(session),
      m_data(new QComboBox),
      m_epsilons(new QLineEdit),
      m_option(new QComboBox),
      m_values(new QLineEdit),
      m_repeats(new QSpinBox),
      m_label(new QComboBox) {
    auto* methods = new QWidget;
    m_methodList = new QVBoxLayout(methods);
    m_methodList->setContentsMargins({});
    m_methodList->setSpacing(2);
    m_values->setObjectName("values");
    m_values->setAccessibleName(tr("Values of the option"));
    m_values->setPlaceholderText(tr("Its values, with commas between"));
    m_repeats->setRange(0, 20);
    m_repeats->setSpecialValueText(tr("1, or 3 when free"));
    body()->setSpacing(3);
    const auto add = [this](const QString& title, const char* name, QWidget* field) {
        auto* label = new QLabel(title);
        label->setBuddy(field);
        field->setObjectName(name);
        body()->addSpacing(body()->isEmpty() ? 0 : 5);
        body()->addWidget(label);
        body()->addWidget(field);
    };
    add(tr("Run &on"), "data", m_data);
    add(tr("Va&lues of ε"), "epsilons", m_epsilons);
    add(tr("Methods"), "methods", methods);
    add(tr("Var&y an option"), "option", m_option);
    body()->addWidget(m_values);
    add(tr("Rep&eats"), "repeats", m_repeats);
    add(tr("&Predict"), "label", m_label);
    body()->addStretch();

    for (QComboBox* box : {m_data, m_option, m_label}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::activated, this, &SweepForm::edited);
    }
    for (QLineEdit* line : {m_epsilons, m_values})
        connect(line, &QLineEdit::textChanged, this, &SweepForm::edited);
    connect(m_epsilons, &QLineEdit::textEdited, this, &SweepForm::keepEpsilons);
    connect(m_repeats, &QSpinBox::valueChanged, this, &SweepForm::edited);
    connect(m_option, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_values->setVisible(index > 0); });
    connect(&session, &Session::sourceChanged, this, [this] {
        m_data->clear();
        m_label->clear();
        m_keepsEpsilons = false;
        qDeleteAll(std::exchange(m_methods, {}));
    });
}

void SweepForm::refresh() {
    if (!m_keepsEpsilons) {
        QStringList values;
        for (const double epsilon :
             usualEpsilons(m_session.isPrivate() ? m_session.account() : Account()))
            values << readable(epsilon);
        const QSignalBlocker quiet(m_epsilons);
        m_epsilons->setText(values.join(", "));
    }
    offerData();
    if (m_methods.isEmpty())
        offerMethods();
    offerLabels(*m_label, *m_session.source(), m_session.request());
}

void SweepForm::offerData() {
    const QVariant before = m_data->currentData();
    m_data->clear();
    m_data->addItem(m_session.isPrivate() ? tr("The private data")
                                          : tr("This practice data (free)"));
    for (int index = 0; index < std::ssize(m_session.runs()); ++index) {
        const RunEntry& entry = m_session.runs()[index];
        if (m_session.isOfOpenData(entry))
            m_data->addItem(
                tr("Free rehearsal on run %1: %2").arg(index + 1).arg(runTitle(entry.run)), index);
    }
    const DataKind kind = m_session.source()->data->kind;
    if (m_session.isPrivate() && kind != DataKind::Vectors)
        m_data->addItem(tr("Free rehearsal on practice data"),
                        kind == DataKind::Table ? "clinic" : "digits");
    m_data->setCurrentIndex(before.isValid() ? std::max(0, m_data->findData(before)) : 0);
}

void SweepForm::offerMethods() {
    const DataKind kind = m_session.source()->data->kind;
    const QString& current = m_session.request().method;
    for (const Method* method : methodsAndTraining()) {
        if (!supports(*method, kind))
            continue;
        const MethodInfo info = method->info();
        auto* box = new QCheckBox(plainCaption(info.title));
        box->setObjectName(info.name);
        box->setToolTip(plainToolTip(info.summary));
        box->setChecked(current.isEmpty() ? m_methods.isEmpty() : current == info.name);
        connect(box, &QCheckBox::toggled, this, [this] {
            offerOptions();
            emit edited();
        });
        m_methodList->addWidget(box);
        m_methods << box;
    }
    offerOptions();
}

void SweepForm::offerOptions() {
    const QVariant before = m_option->currentData();
    m_option->clear();
    m_option->addItem(tr("None"), QString());
    for (const QString& method : chosenMethods()) {
        for (const OptionSpec& spec : findMethod(method).info().options) {
            if (!spec.canVary() || m_option->findData(spec.name) >= 0)
                continue;
            m_option->addItem(spec.title, spec.name);
            m_option->setItemData(m_option->count() - 1,
                                  plainToolTip(spec.help + ' ' + spec.choices.join(", ")),
                                  Qt::ToolTipRole);
        }
    }
    m_option->setCurrentIndex(std::max(0, m_option->findData(before)));
}

QStringList SweepForm::chosenMethods() const {
    QStringList names;
    for (const QCheckBox* box : m_methods) {
        if (box->isChecked())
            names << box->objectName();
    }
    return names;
}

SweepOrder SweepForm::order() const {
    SweepOrder order{*m_session.source(),
                     {.base = m_session.request(),
                      .epsilons = parseEpsilons(m_epsilons->text()),
                      .methods = chosenMethods(),
                      .option = m_option->currentData().toString()}};
    SweepRequest& request = order.request;
    if (request.methods.isEmpty())
        throw badInput(tr("No method is chosen."), tr("Tick at least one."));
    for (const QString& value : m_values->text().split(',', Qt::SkipEmptyParts))
        request.values << value.trimmed();
    if (m_repeats->value() > 0)
        request.repeats = m_repeats->value();
    Request& base = request.base;
    base.label = m_label->currentData().toString();
    base.testShare = base.testShare > 0 ? base.testShare : usualTestShare;
    const QString current = base.method.isEmpty() ? m_methods.front()->objectName() : base.method;
    if (!request.methods.contains(current))
        base.options.clear();

    const QVariant data = m_data->currentData();
    if (data.typeId() == QMetaType::Int)
        order.earlier = m_session.runs().at(data.toInt()).run;
    else
        order.practiceSet = data.toString();
    return order;
}

} // namespace understudy
