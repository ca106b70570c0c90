/* PNG, by libpng. Samples are taken as they are stored, with no gamma or colour profile applied. */
#include "base/late_library.h"
#include "data/pictures/decoding.h"

#include <png.h>
#include <setjmp.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(png_create_read_struct) F(png_create_info_struct) F(png_destroy_read_struct) \
    F(png_get_error_ptr) F(png_set_read_fn) F(png_set_user_limits) F(png_set_keep_unknown_chunks) \
    F(png_set_benign_errors) F(png_set_expand) F(png_set_scale_16) F(png_set_interlace_handling) \
    F(png_read_info) F(png_read_update_info) F(png_read_row) F(png_read_end) \
    F(png_get_image_height) F(png_get_image_width) F(png_get_color_type) F(png_get_PLTE) \
    F(png_get_rowbytes) F(png_get_channels) F(png_get_eXIf_1)
/* clang-format on */

FM_LATE_LIBRARY("libpng16.so.16", "libpng16-16", FUNCTIONS, NULL);

enum {
    MOST_INFLATION = 1032, /* deflate cannot pack tighter */
    READ_AHEAD = 1 << 16,  /* more than libpng reads beyond the line that it needs */
};

typedef struct reader {
    png_structp png;
    png_infop info;
    fm_decoding *decoding;
    size_t allowance; /* the bytes that libpng may still read */
    jmp_buf escape;   /* so nothing between the callbacks and fm_png_decode may own anything */
} reader;

static _Noreturn void give_up(reader *r, const char *fault)
{
    fm_decoding_explain(r->decoding, fault);
    longjmp(r->escape, 1); /* NOLINT(cert-err52-cpp): libpng allows no other way out */
}

static void on_error(png_structp png, const char *message)
{
    give_up(late.png_get_error_ptr(png), fm_phrase_of("is damaged (%.80s)", message).text);
}

/* Warnings are about chunks that hold no pixels. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_read(png_structp png, png_bytep into, size_t size)
{
    reader *r = late.png_get_error_ptr(png);
    if (size > r->allowance)
        give_up(r, "holds far more data than its size calls for");
    if (fread(into, 1, size, r->decoding->file) != size)
        give_up(r, "is cut off");
    r->allowance -= size;
}

static bool is_grey(const reader *r)
{
    png_colorp palette;
    int count;
    const int type = late.png_get_color_type(r->png, r->info);
    if (type != PNG_COLOR_TYPE_PALETTE || !late.png_get_PLTE(r->png, r->info, &palette, &count))
        return !(type & PNG_COLOR_MASK_COLOR);

    for (int i = 0; i < count; i++)
        if (palette[i].red != palette[i].green || palette[i].red != palette[i].blue)
            return false;
    return true;
}

/*
 * In place, from `stored` samples a pixel, of which the last is alpha if their number is even.
 * Merely dropping alpha would turn a drawing in black ink into a black square.
 */
static void lay_on_white(fm_picture *picture, size_t stored)
{
    const fm_shape shape = picture->shape;
    const uint8_t *from = picture->pixels.data;
    uint8_t *to = picture->pixels.data;

    for (size_t i = 0; i < shape.height * shape.width; i++, from += stored) {
        const unsigned alpha = stored % 2 == 0 ? from[stored - 1] : 255;
        for (size_t c = 0; c < shape.channels; c++)
            *to++ = (uint8_t)((from[c] * alpha + 255 * (255 - alpha) + 127) / 255);
    }
}

/* Left to itself, libpng would unpack all that follows the last line, and then only warn. */
static void read_lines(reader *r, int passes, size_t line)
{
    const fm_picture *picture = r->decoding->picture;
    late.png_set_benign_errors(r->png, false);
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < picture->shape.height; y++) {
            r->allowance = READ_AHEAD + 4 * line;
            late.png_read_row(r->png, (uint8_t *)picture->pixels.data + y * line, NULL);
        }
    }
    late.png_set_benign_errors(r->png, true);
    r->allowance = SIZE_MAX;
}

static fm_status read_pixels(reader *r)
{
    late.png_set_expand(r->png);
    late.png_set_scale_16(r->png);
    const int passes = late.png_set_interlace_handling(r->png);
    late.png_read_update_info(r->png, r->info);

    fm_picture *picture = r->decoding->picture;
    const size_t line = late.png_get_rowbytes(r->png, r->info);
    FM_TRY(fm_buffer_resize(&picture->pixels, picture->shape.height * line, r->decoding->error));
    read_lines(r, passes, line);
    late.png_read_end(r->png, r->info);

    const size_t stored = late.png_get_channels(r->png, r->info);
    if (stored != picture->shape.channels)
        lay_on_white(picture, stored);

    png_uint_32 size;
    png_bytep exif;
    if (late.png_get_eXIf_1(r->png, r->info, &size, &exif))
        r->decoding->orientation = fm_exif_orientation((fm_bytes){exif, size});
    return FM_OK;
}

static fm_status read_png(reader *r)
{
    if (setjmp(r->escape)) /* NOLINT(cert-err52-cpp) */
        return FM_INVALID;

    r->png = late.png_create_read_struct(PNG_LIBPNG_VER_STRING, r, on_error, on_warning);
    r->info = late.png_create_info_struct(r->png);
    if (!r->info)
        return FM_FAIL(r->decoding->error, "out of memory");

    /* The limit is ours to check. Texts and profiles are skipped, as they can unpack to much. */
    static const png_byte skipped[] = "iCCP\0iTXt\0tEXt\0zTXt";
    late.png_set_user_limits(r->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    late.png_set_keep_unknown_chunks(r->png, PNG_HANDLE_CHUNK_NEVER, skipped, sizeof skipped / 5);
    late.png_set_read_fn(r->png, NULL, on_read);
    late.png_read_info(r->png, r->info);

    const size_t height = late.png_get_image_height(r->png, r->info);
    const size_t width = late.png_get_image_width(r->png, r->info);
    const size_t unpacked = fm_multiply(height, late.png_get_rowbytes(r->png, r->info));
    FM_TRY(fm_decoding_begin(r->decoding, fm_shape_image(is_grey(r) ? 1 : 3, height, width),
                             unpacked / MOST_INFLATION));
    return r->decoding->header_only ? FM_OK : read_pixels(r);
}

fm_status fm_png_decode(fm_decoding *decoding)
{
    FM_TRY(fm_late_library_load(&library, decoding->error));

    reader r = {.decoding = decoding, .allowance = SIZE_MAX};
    const fm_status status = read_png(&r);
    late.png_destroy_read_struct(&r.png, &r.info, NULL);
    return status;
}
