#pragma once

#include "core/discovery/questions.h"

namespace understudy {

/// The share of the pool that is reserved for finding a label's classes.
constexpr double labelShare = 0.12;

/// The allowances of discovery's steps. What is left in them afterwards goes to the method.
struct DiscoveryFunds {
    Allowance votes;
    Allowance bounds;
    Allowance categories;
    Allowance layout;
    Allowance histories;
    NoisyValue records;
};

/// Each of these completes the domain of a result that has its kind and its noisy number of
/// records.
void discoverTable(Curator& curator, const Declarations& declarations, DiscoveryFunds& funds,
                   Discovered& result, const Progress& progress);
void discoverImagesOrVectors(Curator& curator, const Declarations& declarations,
                             DiscoveryFunds& funds, Discovered& result);

/// The size that images of this shape are brought to when none is declared.
ImageShape withinVotedSize(ImageShape shape);

/// The private records as cells of a domain; for a table, of its modelledDomain().
PrivateRecords encodeTable(Curator& curator, const Domain& domain, const Progress& progress);
PrivateRecords encodeImagesOrVectors(Curator& curator, const Declarations& declarations,
                                     const Domain& domain);

/// The index among `classes` of the class that a cell of the label column names, or -1.
int classIndex(std::string_view text, const std::vector<ClassLabel>& classes);

} // namespace understudy
