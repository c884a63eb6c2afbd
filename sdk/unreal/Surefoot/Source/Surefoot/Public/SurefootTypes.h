// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#pragma once

#include "CoreMinimal.h"
#include "Engine/EngineTypes.h"
#include "SurefootTypes.generated.h"

UENUM(BlueprintType)
enum class ESurefootEnding : uint8
{
	/** Cut short with no final observation. The last action is not learned from. */
	Dropped,
	/** Cut short, as by a time limit. It needs the final observation. */
	Truncated,
	/** No more reward can follow. */
	Terminated,
};

UENUM(BlueprintType)
enum class ESurefootOutcome : uint8 { Won, Lost, Drew };

UENUM(BlueprintType)
enum class ESurefootHeadKind : uint8 { Continuous, Discrete, Binary };

/** Who chooses the actions. */
UENUM(BlueprintType)
enum class ESurefootMode : uint8
{
	/** There is no trainer and no policy, so only On Decide Alone is called. */
	Alone,
	Trainer,
	Policy,
};

/** When the game looks for a trainer. */
UENUM(BlueprintType)
enum class ESurefootSearch : uint8 { UnlessShipping, Always, Never };

/** A named part of an observation. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootField
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FString Name;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1))
	int32 Count = 1;

	/** With 0, the values are real numbers in any units. Otherwise each is a whole number below this. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 0))
	int32 Categories = 0;

	/** Only the critic sees it, in training. Still give its values to Ask when a policy plays; any will do. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	bool bCriticOnly = false;
};

/** Like things that vary in number, such as nearby cars. Their order does not matter. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootSet
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FString Name;

	/** It has one element or none, such as a target. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	bool bOptional = false;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1, EditCondition = "!bOptional"))
	int32 MaxElements = 8;

	/** The fields of one element. Leave their own Critic Only off. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TArray<FSurefootField> Element;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	bool bCriticOnly = false;
};

/** An image in an observation: bytes in rows from the top, with each pixel's channels side by side. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootImage
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FString Name = TEXT("camera");

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1, ClampMax = 4096))
	int32 Width = 84;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1, ClampMax = 4096))
	int32 Height = 84;

	/** 1 for grey, or 3 for red, green and blue. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1, ClampMax = 64))
	int32 Channels = 3;
};

/** A named part of an action. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootHead
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FString Name;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	ESurefootHeadKind Kind = ESurefootHeadKind::Continuous;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1))
	int32 Count = 1;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (EditCondition = "Kind == ESurefootHeadKind::Continuous"))
	float Low = -1;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (EditCondition = "Kind == ESurefootHeadKind::Continuous"))
	float High = 1;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1, EditCondition = "Kind == ESurefootHeadKind::Discrete"))
	int32 Choices = 2;
};

/** A kind of agent, which gets a policy of its own. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootGroup
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FString Name = TEXT("default");

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TArray<FSurefootField> Observation;

	/** Sets and optionals. Fill them with Add Element. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TArray<FSurefootSet> Sets;

	/** Fill them with Set Image. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TArray<FSurefootImage> Images;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TArray<FSurefootHead> Action;
};

/** A fan of line traces, from an actor's left to its right. */
USTRUCT(BlueprintType)
struct SUREFOOT_API FSurefootRays
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 1))
	int32 Count = 5;

	/** The degrees from the first ray to the last. With 360, they are spaced evenly around the actor. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 0, ClampMax = 360))
	double Spread = 90;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = 0))
	double Length = 1000;

	/** The degrees by which they all point upwards. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot", meta = (ClampMin = -90, ClampMax = 90))
	double Pitch = 0;

	/** Where they begin, along the actor's own axes. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	FVector Offset = FVector::ZeroVector;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	TEnumAsByte<ECollisionChannel> Channel = ECC_Visibility;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Surefoot")
	bool bDraw = false;
};
