/* JPEG, by libjpeg-turbo. No colour profile is applied. */
#include "base/late_library.h"
#include "data/pictures/decoding.h"

#include <jpeglib.h>

#include <jerror.h>
#include <limits.h>
#include <setjmp.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(jpeg_std_error) F(jpeg_CreateDecompress) F(jpeg_destroy_decompress) F(jpeg_stdio_src) \
    F(jpeg_save_markers) F(jpeg_read_header) F(jpeg_start_decompress) F(jpeg_read_scanlines)
/* clang-format on */

#if JPEG_LIB_VERSION >= 80
FM_LATE_LIBRARY("libjpeg.so.8", "libjpeg-turbo8", FUNCTIONS, NULL);
#else
FM_LATE_LIBRARY("libjpeg.so.62", "libjpeg62-turbo", FUNCTIONS, NULL);
#endif

/* Each scan of a progressive file passes over all pixels, and an ordinary one has about ten. */
enum {
    MOST_SCANS = 100
};

typedef struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    fm_decoding *decoding;
    jmp_buf escape; /* so nothing between the callbacks and fm_jpeg_decode may own anything */
} reader;

static _Noreturn void give_up(reader *r, const char *fault)
{
    fm_decoding_explain(r->decoding, fault);
    longjmp(r->escape, 1); /* NOLINT(cert-err52-cpp): libjpeg allows no other way out */
}

static void on_error(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up(jpeg->client_data, jpeg->err->msg_code == JWRN_JPEG_EOF
                                   ? "is cut off"
                                   : fm_phrase_of("cannot be read (%.75s)", message).text);
}

/* Where data is missing libjpeg only warns, and makes up grey pixels. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
    if (level < 0 && !harmless)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    reader *r = jpeg->client_data;
    if (r->jpeg.input_scan_number > MOST_SCANS)
        give_up(r, fm_phrase_of("has more than %d scans", MOST_SCANS).text);
}

static unsigned orientation_of(const struct jpeg_decompress_struct *jpeg)
{
    static const char TITLE[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof TITLE && memcmp(marker->data, TITLE, sizeof TITLE) == 0)
            return fm_exif_orientation(
                (fm_bytes){marker->data + sizeof TITLE, marker->data_length - sizeof TITLE});
    return 0;
}

/* In place. Files store each ink inverted, as Photoshop does: 255 is none of it. */
static void inks_to_light(fm_picture *picture)
{
    const uint8_t *from = picture->pixels.data;
    uint8_t *to = picture->pixels.data;
    for (size_t i = 0; i < picture->shape.height * picture->shape.width; i++, from += 4) {
        const unsigned key = from[3];
        for (size_t c = 0; c < 3; c++)
            *to++ = (uint8_t)((from[c] * key + 127) / 255);
    }
}

static fm_status read_pixels(struct jpeg_decompress_struct *jpeg, fm_picture *picture,
                             fm_error *error)
{
    late.jpeg_start_decompress(jpeg);
    const size_t line = picture->shape.width * (size_t)jpeg->output_components;
    FM_TRY(fm_buffer_resize(&picture->pixels, picture->shape.height * line, error));

    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW next = (uint8_t *)picture->pixels.data + jpeg->output_scanline * line;
        late.jpeg_read_scanlines(jpeg, &next, 1);
    }
    if (jpeg->out_color_space == JCS_CMYK)
        inks_to_light(picture);
    return FM_OK;
}

static fm_status read_jpeg(reader *r)
{
    if (setjmp(r->escape)) /* NOLINT(cert-err52-cpp) */
        return FM_INVALID;

    struct jpeg_decompress_struct *jpeg = &r->jpeg;
    fm_decoding *decoding = r->decoding;
    late.jpeg_CreateDecompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    jpeg->progress = &r->progress;
    late.jpeg_stdio_src(jpeg, decoding->file);
    late.jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    late.jpeg_read_header(jpeg, TRUE);

    if (jpeg->out_color_space == JCS_UNKNOWN)
        return FM_REFUSE(decoding->error, "it is neither grey, RGB nor CMYK; convert or remove it");
    const size_t channels = jpeg->out_color_space == JCS_GRAYSCALE ? 1 : 3;
    const fm_shape shape = fm_shape_image(channels, jpeg->image_height, jpeg->image_width);

    /* Huffman coding spends at least a bit on each block of 8 x 8 pixels. */
    const size_t blocks = shape.height * shape.width / DCTSIZE2;
    FM_TRY(fm_decoding_begin(decoding, shape, jpeg->arith_code ? 0 : blocks / CHAR_BIT));

    decoding->orientation = orientation_of(jpeg);
    return decoding->header_only ? FM_OK : read_pixels(jpeg, decoding->picture, decoding->error);
}

fm_status fm_jpeg_decode(fm_decoding *decoding)
{
    FM_TRY(fm_late_library_load(&library, decoding->error));

    reader r = {.progress.progress_monitor = on_progress, .decoding = decoding};
    r.jpeg.client_data = &r;
    r.jpeg.err = late.jpeg_std_error(&r.errors);
    r.errors.error_exit = on_error;
    r.errors.emit_message = on_message;

    const fm_status status = read_jpeg(&r);
    late.jpeg_destroy_decompress(&r.jpeg);
    return status;
}
