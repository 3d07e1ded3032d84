#include "app/gui/data/preview_panel.h"

#include "app/gui/data/value_labels.h"
#include "core/io/databases/database.h"
#include "core/io/table_sets.h"
#include "core/io/typed/typed_files.h"
#include "widgets/parts.h"
#include "widgets/records_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

namespace understudy {
namespace {

constexpr int previewLines = 200;
constexpr int mostNotes = 200;

/// A list whose first entry leaves the choice to the reader.
void offer(QComboBox* box, const std::vector<std::pair<QString, QString>>& choices,
           const QString& chosen) {
    box->clear();
    box->addItem(PreviewPanel::tr("automatic"), QString());
    for (const auto& [text, value] : choices)
        box->addItem(text, value);
    if (box->findData(chosen) < 0)
        box->addItem(chosen, chosen);
    box->setCurrentIndex(box->findData(chosen));
}

void offerNames(QComboBox* box, const QStringList& names, const QString& chosen) {
    std::vector<std::pair<QString, QString>> choices;
    for (const QString& name : names)
        choices.emplace_back(name, name);
    offer(box, choices, chosen);
}

/// Says in the first entry what the reader chose, while the choice is the reader's.
void showFound(QComboBox* box, const QString& found) {
    const int index = box->findData(found, Qt::UserRole, Qt::MatchFixedString);
    if (box->currentIndex() == 0)
        box->setItemText(
            0, PreviewPanel::tr("found: %1").arg(index > 0 ? box->itemText(index) : found));
}

QString textOf(std::optional<char> mark) {
    return mark ? QString(QChar::fromLatin1(*mark)) : QString();
}

std::optional<char> markIn(const QComboBox* box) {
    const QString text = box->currentData().toString();
    return text.isEmpty() ? std::nullopt : std::optional(text.front().toLatin1());
}

} // namespace

PreviewPanel::PreviewPanel(ShownTable& table)
    : m_table(table),
      m_session(table.session()),
      m_peeking(new Job(table.jobs(), JobRunner::Lane::Quick, this)),
      m_records(new RecordsView),
      m_text(new QPlainTextEdit),
      m_showText(new QCheckBox(tr("Show the raw &text"))),
      m_mark(holderOnlyMark()),
      m_form(new QFormLayout),
      m_separator(new QComboBox),
      m_decimalMark(new QComboBox),
      m_encoding(new QComboBox),
      m_headerLine(new QSpinBox),
      m_sheet(new QComboBox),
      m_query(new QLineEdit),
      m_linkSheets(namedButton({}, "linkSheets")),
      m_publicLabels(new QCheckBox(tr("are a public codebook"))),
      m_labelsFile(new QLineEdit),
      m_width(new QSpinBox),
      m_height(new QSpinBox),
      m_colours(new QComboBox),
      m_notes(hintLabel()),
      m_preparation(hintLabel()) {
    m_preparation->setObjectName("preparation");
    m_text->setObjectName("rawText");
    m_text->setReadOnly(true);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_text->setAccessibleName(tr("Raw text"));
    m_text->hide();
    m_options = makeOptions();

    auto* under = new QHBoxLayout;
    under->addWidget(m_showText);
    under->addSpacing(12);
    under->addWidget(m_preparation, 1);
    under->addWidget(m_mark);
    auto* left = new QVBoxLayout;
    left->addWidget(m_records, 1);
    left->addWidget(m_text, 1);
    left->addLayout(under);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(left, 1);
    layout->addWidget(m_options);
    connect(m_showText, &QCheckBox::toggled, m_text, &QWidget::setVisible);
}

QWidget* PreviewPanel::makeOptions() {
    m_separator->setObjectName("separator");
    m_headerLine->setObjectName("headerLine");
    m_headerLine->setRange(-1, 100000);
    m_headerLine->setSpecialValueText(tr("automatic"));
    m_headerLine->setToolTip(tr("The line that holds the column names, or 0 if none does."));
    for (QComboBox* box : {m_sheet, m_separator, m_decimalMark, m_encoding})
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_colours->addItem(tr("grey"), 1);
    m_colours->addItem(tr("colour"), 3);
    m_sheet->setObjectName("sheet");
    m_form->addRow(tr("Sheet"), m_sheet);
    m_form->addRow(QString(), m_linkSheets);
    m_linkSheets->setToolTip(tr("Read every sheet, as tables about the same people."));
    connect(m_linkSheets, &QPushButton::clicked, this, [this] {
        m_sheet->setCurrentIndex(m_sheet->count() - 1);
        readAgain();
    });
    m_query->setObjectName("query");
    m_query->setPlaceholderText(tr("in place of a table"));
    m_form->addRow(tr("Query"), m_query);
    m_publicLabels->setObjectName("publicLabels");
    m_form->addRow(tr("Value labels"), m_publicLabels);
    connect(m_publicLabels, &QCheckBox::clicked, this, [this](bool arePublic) {
        if (!arePublic)
            readAgain();
        else if (!askToPublishLabels(m_session, this))
            m_publicLabels->setChecked(false);
    });
    m_form->addRow(tr("Separator"), m_separator);
    m_form->addRow(tr("Decimal mark"), m_decimalMark);
    m_form->addRow(tr("Encoding"), m_encoding);
    m_form->addRow(tr("Names on line"), m_headerLine);
    m_form->addRow(tr("Labels file"), makeLabelsRow());
    m_form->addRow(tr("Image size"), makeShapeRow());
    m_form->addRow(tr("Colours"), m_colours);

    auto* again = new QPushButton(tr("Read a&gain"));
    again->setObjectName("readAgain");
    connect(again, &QPushButton::clicked, this, &PreviewPanel::readAgain);
    auto* card = new Card(tr("How it was read"));
    card->body()->addLayout(m_form);
    card->body()->addWidget(again, 0, Qt::AlignRight);
    card->body()->addWidget(m_notes);
    card->body()->addStretch();
    QWidget* area = scrolling(card);
    area->setFixedWidth(fontMetrics().averageCharWidth() * 48);
    return area;
}

QWidget* PreviewPanel::makeLabelsRow() {
    m_labelsFile->setPlaceholderText(tr("automatic"));
    m_labelsFile->setAccessibleName(tr("Labels file"));
    auto* browse = new QPushButton(tr("Choose…"));
    connect(browse, &QPushButton::clicked, this, [this] {
        const QString path =
            QFileDialog::getOpenFileName(this, tr("Labels file"), m_session.state().location);
        if (!path.isEmpty())
            m_labelsFile->setText(path);
    });
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(m_labelsFile);
    layout->addWidget(browse);
    return row;
}

QWidget* PreviewPanel::makeShapeRow() {
    m_width->setAccessibleName(tr("Width"));
    m_height->setAccessibleName(tr("Height"));
    auto* row = new QWidget;
    row->setToolTip(tr("Width and height in pixels. A size that you state is public."));
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(m_width, 1);
    layout->addWidget(new QLabel(QStringLiteral("×")));
    layout->addWidget(m_height, 1);
    for (QSpinBox* side : {m_width, m_height}) {
        side->setRange(0, 4096);
        side->setSpecialValueText(tr("auto"));
        connect(side, &QSpinBox::valueChanged, this,
                [this] { m_colours->setEnabled(m_width->value() + m_height->value() > 0); });
    }
    m_colours->setEnabled(false);
    return row;
}

void PreviewPanel::readAgain() {
    // Of the entries without a sheet's name, only the last stands for all of them.
    const bool wantsAll = m_query->text().trimmed().isEmpty() && m_sheet->currentIndex() > 0 &&
                          m_sheet->currentData().toString().isEmpty();
    m_session.open(m_session.state().location, chosenOptions(),
                   wantsAll ? Session::Tables::Linked : Session::Tables::One);
}

void PreviewPanel::refresh() {
    const Source* source = m_table.source();
    if (source)
        m_records->setDataset(source->data);
    else
        m_records->clear();
    m_records->setVisible(source != nullptr);
    m_mark->setVisible(!source || m_session.isPrivate());
    m_notes->setText(source ? withFieldNames(source->data->notes.mid(0, mostNotes).join("\n\n"))
                            : QString());
    m_text->clear();
    m_preparation->clear();

    const QString path = m_session.state().location;
    const bool isFile = !isPracticeLocation(path);
    m_options->setVisible(isFile);
    showOptions({});
    if (!isFile)
        return m_peeking->discard();
    m_peeking->start(
        {},
        [path, file = source ? source->location : path,
         options = m_session.state().readOptions](const JobContext&) {
            return Peek{firstLines(file, options, previewLines), sheetNames(path),
                        QFileInfo(path).isDir() &&
                            (holdsSeveralTables(path) || !parquetParts(path).isEmpty())};
        },
        [this](const Peek& peek) { showOptions(peek); });
}

void PreviewPanel::showPreparation(const Inspection& inspection) {
    const Schema& schema = m_table.request().schema;
    QStringList sentences;
    if (!schema.keep.isEmpty())
        sentences << tr("The filter keeps %1 of its records.").arg(countText(inspection.records));
    if (std::ranges::any_of(schema.columns,
                            [](const ColumnSpec& spec) { return !spec.groups.empty(); }))
        sentences << tr("A run sees groups in place of some values.");
    if (!sentences.isEmpty())
        sentences.prepend(tr("This is the whole file."));
    m_preparation->setText(sentences.join(' '));
}

void PreviewPanel::showOptions(const Peek& peek) {
    const ReadOptions& options = m_session.state().readOptions;
    offer(
        m_separator,
        {{tr("comma"), ","}, {tr("semicolon"), ";"}, {tr("tab"), "\t"}, {tr("vertical bar"), "|"}},
        textOf(options.separator));
    offer(m_decimalMark, {{tr("point (1.5)"), "."}, {tr("comma (1,5)"), ","}},
          textOf(options.decimalMark));
    offerNames(m_encoding,
               {"UTF-8", "UTF-16LE", "UTF-16BE", "windows-1252", "windows-1250", "windows-1251",
                "ISO-8859-1", "Shift_JIS", "GB18030"},
               options.encoding);
    offerNames(m_sheet, peek.sheets, options.sheet);
    const bool isLinked = !m_session.request().links.empty();
    if (peek.sheets.size() > 1 || isLinked)
        m_sheet->addItem(tr("all, as linked tables"), QString());
    if (isLinked)
        m_sheet->setCurrentIndex(m_sheet->count() - 1);
    m_form->setRowVisible(m_linkSheets, peek.sheets.size() > 1 && !isLinked);
    m_headerLine->setValue(options.headerLine.value_or(-1));
    m_labelsFile->setText(options.labelsFile);
    const ImageShape shape = options.imageShape.value_or(ImageShape());
    m_width->setValue(shape.width);
    m_height->setValue(shape.height);
    m_colours->setCurrentIndex(m_colours->findData(shape.channels));

    const Source* source = m_table.source();
    if (source) {
        const Dialect& dialect = source->data->dialect;
        showFound(m_separator, textOf(dialect.separator));
        showFound(m_decimalMark, textOf(dialect.decimalMark));
        showFound(m_encoding, dialect.encoding);
    }
    const QFileInfo file(m_session.state().location);
    const bool isWorkbook = !peek.sheets.isEmpty();
    const bool isImageFolder = file.isDir() && !peek.holdsTables && !isLinked;
    const bool isImages = isImageFolder || (source && source->data->kind == DataKind::Images);
    const bool isInDatabase = isDatabase(file.filePath());
    const bool isTyped = isInDatabase || (source && !source->data->dialect.forms.isEmpty());
    const bool isText =
        !isWorkbook && !isImages && !isTyped && (!source || source->data->kind == DataKind::Table);
    static_cast<QLabel*>(m_form->labelForField(m_sheet))
        ->setText(isInDatabase ? tr("Table") : tr("Sheet"));
    m_linkSheets->setText(isInDatabase ? tr("&Link all its tables") : tr("&Link all its sheets"));
    m_query->setText(options.query);
    m_form->setRowVisible(m_query, isInDatabase);
    m_publicLabels->setChecked(options.hasPublicLabels);
    m_form->setRowVisible(m_publicLabels,
                          options.hasPublicLabels || columnsWithWithheldLabels(m_session) > 0);
    m_form->setRowVisible(m_sheet, isWorkbook);
    for (QWidget* field : {m_separator, m_decimalMark, m_encoding})
        m_form->setRowVisible(field, isText);
    m_form->setRowVisible(m_headerLine, isText || (isWorkbook && !isInDatabase));
    m_form->setRowVisible(m_labelsFile->parentWidget(), isImageFolder || file.suffix() == "npy");
    m_form->setRowVisible(m_width->parentWidget(), isImages || options.imageShape);
    m_form->setRowVisible(m_colours, isImages || options.imageShape);

    m_text->setPlainText(peek.lines.join('\n'));
    m_showText->setVisible(source && !peek.lines.isEmpty());
    m_showText->setChecked(!source);
}

ReadOptions PreviewPanel::chosenOptions() const {
    ReadOptions options = m_session.state().readOptions;
    options.separator = markIn(m_separator);
    options.decimalMark = markIn(m_decimalMark);
    options.encoding = m_encoding->currentData().toString();
    options.query = m_query->text().trimmed();
    options.sheet = options.query.isEmpty() ? m_sheet->currentData().toString() : QString();
    options.hasPublicLabels = m_publicLabels->isChecked();
    options.labelsFile = m_labelsFile->text().trimmed();
    options.headerLine.reset();
    if (m_headerLine->value() >= 0)
        options.headerLine = m_headerLine->value();
    options.imageShape.reset();
    // One side alone means a square.
    const int side = std::max(m_width->value(), m_height->value());
    if (side > 0)
        options.imageShape = {m_height->value() > 0 ? m_height->value() : side,
                              m_width->value() > 0 ? m_width->value() : side,
                              m_colours->currentData().toInt()};
    return options;
}

QString withFieldNames(QString message) {
    for (const auto& [flag, field] :
         {std::pair("--separator", PreviewPanel::tr("Separator")),
          std::pair("--decimal-mark", PreviewPanel::tr("Decimal mark")),
          std::pair("--encoding", PreviewPanel::tr("Encoding")),
          std::pair("--header-line", PreviewPanel::tr("Names on line")),
          std::pair("--sheet", PreviewPanel::tr("Sheet")),
          std::pair("--table", PreviewPanel::tr("Table")),
          std::pair("--query", PreviewPanel::tr("Query")),
          std::pair("--public-labels", PreviewPanel::tr("Value labels")),
          std::pair("--labels", PreviewPanel::tr("Labels file")),
          std::pair("--image-size", PreviewPanel::tr("Image size"))})
        message.replace(flag, '"' + field + '"');
    return message;
}

} // namespace understudy
