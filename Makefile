# `make` builds build/memsonde and installs nothing. Targets such as `run`, `test` and `deb` install what they lack.

# Helm reads only Chart.yaml, so a test holds the copy there to this one.
VERSION := 0.3.0

# FLAVOUR=sanitize builds the same things under ASan and UBSan, in a folder of their own.
ifeq ($(FLAVOUR),sanitize)
B := build/sanitize
FLAVOUR_FLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
else
B := build
FLAVOUR_FLAGS := -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif

CFLAGS ?= -O2 -g
# Tables leave out the fields that are zero.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wcast-qual -Wvla -Wwrite-strings \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
LIBRARIES := yaml-0.1 libmicrohttpd libsystemd jansson zlib gnutls libcrypt libnghttp2 libprotobuf-c
LIBRARY_FLAGS := $(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null)
PREPROCESS = -D_GNU_SOURCE -DMEMSONDE_VERSION='"$(VERSION)"' -iquote daemon -iquote . -isystem build/generated \
	$(LIBRARY_FLAGS) $(CPPFLAGS)
COMPILE = $(CC) -std=gnu17 $(PREPROCESS) $(C_WARNINGS) $(FLAVOUR_FLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(FLAVOUR_FLAGS) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
LINK_LIBRARIES = $(shell pkg-config --libs $(LIBRARIES)) -ldl -lm -pthread
# For the targets that install first, and then build in a make of their own, which sees what was installed.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

find_cuda = $(shell NVCC='$(NVCC)' packaging/find-cuda $(1))
NVCC_PATH := $(call find_cuda,nvcc)
CUDA_HEADERS := $(call find_cuda,cuda.h) $(call find_cuda,nvml.h)
# Naming /usr/include would put it before the C++ library's headers.
CUDA_INCLUDES := $(foreach header,$(filter-out /usr/include/%,$(CUDA_HEADERS)),-isystem $(dir $(header)))

# Code for each of these that the toolkit knows. A Jetson runs no code of another GPU, and its driver may be too
# old for the toolkit's PTX.
JETSON_ARCHS := $(if $(filter aarch64,$(shell uname -m)),87 110)
CUDA_ARCHS ?= $(filter $(patsubst sm_%,%,$(shell $(NVCC_PATH) --list-gpu-code)),70 75 80 86 89 90 100 120 $(JETSON_ARCHS))
# The PTX is of the first, so that the driver can compile it for every later GPU that has no code here.
NVCC_FLAGS = -std=c++17 -Ikernels -Wno-deprecated-gpu-targets $(if $(WERROR),-Werror all-warnings) \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(firstword $(CUDA_ARCHS)),code=compute_$(firstword $(CUDA_ARCHS))

KERNELS := $(wildcard kernels/*.cu)
FATBINS := $(KERNELS:kernels/%.cu=build/fatbin/%.fatbin)
GENERATED := build/generated/pod_resources.pb-c
SOURCES := $(wildcard daemon/*/*.c) $(GENERATED).c
OBJECTS := $(SOURCES:%.c=$(B)/obj/%.o) $(FATBINS:.fatbin=.o)

.PHONY: all prerequisites run first-alert picture sim clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(B)/memsonde

prerequisites:
	@pkg-config --exists --print-errors $(LIBRARIES) && command -v protoc-c >/dev/null && \
		[ $(words $(NVCC_PATH) $(CUDA_HEADERS)) = 3 ] || { \
		echo "The build needs the libraries $(LIBRARIES), protoc-c, and nvcc, cuda.h and nvml.h from CUDA 12 or 13."; \
		echo "\`packaging/setup build\` installs what is missing."; exit 1; } >&2

$(B)/memsonde: $(B)/obj/daemon/main.o $(OBJECTS)
	$(LINK) $^ $(LINK_LIBRARIES) -o $@

# A new version or other flags rebuild every object, and no other edit of this file does. The caller's variables
# are left out, so that `sudo make install` rebuilds nothing.
SETTINGS := $(VERSION) $(FLAVOUR_FLAGS) $(filter-out -Werror,$(C_WARNINGS))
ifneq ($(SETTINGS),$(shell cat $(B)/settings 2>/dev/null))
.PHONY: $(B)/settings
endif

$(B)/settings:
	@mkdir -p $(@D)
	@echo '$(SETTINGS)' >$@

$(B)/obj/%.o: %.c $(B)/settings | prerequisites
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter daemon/driver/% tests/unit/%,$<),$(CUDA_INCLUDES)) -c $< -o $@

build/generated/%.pb-c.c build/generated/%.pb-c.h: daemon/run/%.proto | prerequisites
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(B)/obj/$(GENERATED).o: C_WARNINGS :=
# In every flavour, and for the linter.
$(addsuffix /daemon/run/kubelet.o,$(B)/obj build/fuzz/obj) \
build/lint/daemon/run/kubelet.c.tidy: $(GENERATED).h

build/fatbin/%.fatbin: kernels/%.cu | prerequisites
	@mkdir -p $(@D)
	$(NVCC_PATH) $(NVCC_FLAGS) -MMD -MP -MF $(@:.fatbin=.d) -fatbin $< -o $@

build/fatbin/%.o: build/fatbin/%.fatbin kernels/embed.S
	$(CC) -DFATBIN_NAME=$*_fatbin -DFATBIN_PATH='"$<"' -c kernels/embed.S -o $@

include packaging/install.mk
-include tests/sim/sim.mk
-include tests/tests.mk

sim: $(SIM)

run:
	@packaging/setup build
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all sim
	@packaging/run $(ARGS)

first-alert:
	@packaging/setup build prometheus prometheus-alertmanager python3
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all sim
	@packaging/demo/first-alert

PICTURE ?= docs/status-page.png
picture:
	@packaging/setup build chromium fonts-dejavu-core
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all sim
	@packaging/demo/picture '$(PICTURE)'

clean:
	rm -rf build

-include $(wildcard $(B)/obj/daemon/*.d $(B)/obj/daemon/*/*.d $(B)/obj/tests/*/*.d build/fatbin/*.d build/fatbin/*/*.d)
