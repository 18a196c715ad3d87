#include "ciplan/base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { PACKED_BYTES = 4 * 1024, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct Bytes {
    int descriptor; /* -1 for memory */
    const char *memory;
    size_t left;
    const char *failure;
    bool is_gzip, inside_member, at_end;
    z_stream zip; /* next_in and avail_in hold what was read ahead, gzip or not */
    unsigned char ahead[PACKED_BYTES];
};

static size_t read_saved(Bytes *bytes, void *into, size_t room)
{
    size_t count = 0;
    room = room < bytes->left ? room : bytes->left;
    if (bytes->memory != NULL) {
        memcpy(into, bytes->memory, room);
        bytes->memory += room;
        count = room;
    }
    while (count < room && !bytes->at_end && bytes->failure == NULL) {
        ssize_t got = read(bytes->descriptor, (char *)into + count, room - count);
        if (got < 0 && errno != EINTR) {
            bytes->failure = strerror(errno);
        }
        bytes->at_end = got == 0;
        count += got > 0 ? (size_t)got : 0;
    }
    bytes->left -= count;
    return count;
}

static bool read_ahead(Bytes *bytes)
{
    bytes->zip.next_in = bytes->ahead;
    bytes->zip.avail_in = (uInt)read_saved(bytes, bytes->ahead, sizeof bytes->ahead);
    return bytes->zip.avail_in > 0;
}

static Bytes *detect_gzip(Bytes *bytes)
{
    if (read_ahead(bytes) && bytes->ahead[0] == 0x1F && bytes->ahead[1] == 0x8B) {
        bytes->is_gzip = inflateInit2(&bytes->zip, GZIP_WINDOW_BITS) == Z_OK;
        bytes->failure = bytes->is_gzip ? bytes->failure : strerror(ENOMEM);
    }
    return bytes;
}

Bytes *bytes_open(Arena *arena, const char *path, size_t length)
{
    Bytes *bytes = NEW(arena, Bytes);
    bytes->left = length;
    bytes->descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (bytes->descriptor < 0) {
        bytes->failure = strerror(errno);
    }
    return detect_gzip(bytes);
}

Bytes *bytes_of_memory(Arena *arena, const char *data, size_t length)
{
    Bytes *bytes = NEW(arena, Bytes);
    bytes->descriptor = -1;
    bytes->memory = data;
    bytes->left = length;
    return detect_gzip(bytes);
}

/* Members follow one another in files that were joined with cat. */
static size_t unpack(Bytes *bytes, char *into, size_t room)
{
    z_stream *zip = &bytes->zip;
    zip->next_out = (unsigned char *)into;
    zip->avail_out = (uInt)room;
    while (zip->avail_out > 0 && bytes->failure == NULL) {
        if (zip->avail_in == 0 && !read_ahead(bytes) && !bytes->inside_member) {
            break;
        }
        int status = inflate(zip, Z_NO_FLUSH);
        bytes->inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END) {
            (void)inflateReset(zip);
        } else if (status != Z_OK && bytes->failure == NULL) {
            bytes->failure =
                status == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged";
        }
    }
    return room - zip->avail_out;
}

size_t bytes_read(Bytes *bytes, char *into, size_t room)
{
    if (bytes->is_gzip) {
        return unpack(bytes, into, room);
    }
    size_t count = room < bytes->zip.avail_in ? room : bytes->zip.avail_in;
    memcpy(into, bytes->zip.next_in, count);
    bytes->zip.next_in += count;
    bytes->zip.avail_in -= (uInt)count;
    return count + read_saved(bytes, into + count, room - count);
}

const char *bytes_failure(const Bytes *bytes)
{
    return bytes->failure;
}

void bytes_close(Bytes *bytes)
{
    if (bytes->is_gzip) {
        (void)inflateEnd(&bytes->zip);
    }
    if (bytes->descriptor > STDIN_FILENO) {
        (void)close(bytes->descriptor);
    }
}
