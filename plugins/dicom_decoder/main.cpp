// Decodes the JPEG family of DICOM compressions for the dicom plugin, from standard input to
// standard output. It is a program of its own because GDCM's codecs crash on damaged data.

#include <gdcmBitmap.h>
#include <gdcmSequenceOfFragments.h>

#include <iostream>
#include <sstream>

namespace {

/// The arguments, in order.
enum { Syntax = 1, Colours, Height, Width, Channels, BitsAllocated, BitsStored, Signed, Count };

bool decode(char** arguments) {
    const auto number = [&](int index) { return std::stoi(arguments[index]); };
    std::ostringstream input;
    input << std::cin.rdbuf();
    const std::string packed = input.str();
    gdcm::Fragment fragment;
    fragment.SetByteValue(packed.data(), packed.size());
    const gdcm::SmartPointer<gdcm::SequenceOfFragments> sequence = new gdcm::SequenceOfFragments;
    sequence->AddFragment(fragment);
    gdcm::DataElement pixels(gdcm::Tag(0x7fe0, 0x0010));
    pixels.SetValue(*sequence);

    gdcm::Bitmap bitmap;
    bitmap.SetNumberOfDimensions(2);
    bitmap.SetRows(number(Height));
    bitmap.SetColumns(number(Width));
    bitmap.SetPixelFormat(gdcm::PixelFormat(number(Channels), number(BitsAllocated),
                                            number(BitsStored), number(BitsStored) - 1,
                                            number(Signed)));
    bitmap.SetPhotometricInterpretation(
        gdcm::PhotometricInterpretation::GetPIType(arguments[Colours]));
    bitmap.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(arguments[Syntax]));
    bitmap.SetDataElement(pixels);
    std::string bytes(bitmap.GetBufferLength(), 0);
    return bitmap.GetBuffer(bytes.data()) && std::cout << bytes << std::flush;
}

} // namespace

int main(int argc, char** argv) {
    std::ios::sync_with_stdio(false);
    try {
        return argc == Count && decode(argv) ? 0 : 1;
    } catch (...) {
        return 1;
    }
}
